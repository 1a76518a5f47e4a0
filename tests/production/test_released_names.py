"""Programs that import the first release's Python names go on working."""

import subprocess
import sys

from tests.support.paths import ROOT

PROGRAM = """
from functions_app.formats.definition import Definition
from functions_app.formats.providers import check_tools
from functions_app.integrations.exchange import credential, exchange, parsed, refusal, web_address
from functions_app.integrations.provider import Account, Action, Choice, Context, Field, Provider
from functions_app.runtime.failures import CallFailure

try:
    credential(Context(Account("1", "shop", {}, None, True), None, None), "token")
except CallFailure as failure:
    print(failure.error.code)

definition = Definition("f", "d", {"type": "object", "properties": {"a": {"type": "string"}}}, True)
print(len(check_tools([definition], "openai")) > 0, check_tools([definition], "mcp"))
"""


def test_a_program_for_the_first_release_runs():
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "refused\nTrue []\n", done.stderr
