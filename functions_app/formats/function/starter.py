"""The pair that a new function, library or prompt starts as."""

import json

from functions_app.formats.function.kinds import LIBRARY, PROMPT, kind_of
from functions_app.formats.function.pair import Pair

STARTER_CODE = """\
async def run(air):
    # air.args holds the arguments that the .function file declares.
    topic = air.args["topic"]
    air.reply_to_llm(f"Nothing is known about {topic} yet.")
"""
_STARTER_LIBRARY = """\
# A function uses this with: from {name} import greeting
def greeting(name):
    return f"Hello, {{name}}."
"""


def starter_pair(name: str, description: str) -> Pair:
    """Makes a small working function or library, for its author to rewrite. A prompt starts blank."""
    if kind_of(name) is PROMPT:
        return Pair(name, "")
    if kind_of(name) is LIBRARY:
        return Pair(name, _docstring(description) + _STARTER_LIBRARY.format(name=name))
    definition = {
        "type": "function",
        "name": name,
        "description": description,
        "parameters": {
            "type": "object",
            "properties": {"topic": {"type": "string", "description": "What the user asked about."}},
            "required": ["topic"],
            "additionalProperties": False,
        },
        "strict": True,
    }
    return Pair(name, STARTER_CODE, json.dumps(definition, indent=2, ensure_ascii=False) + "\n")


def is_starter(pair: Pair) -> bool:
    """Says whether the code is still as it started, a library's docstring aside."""
    if pair.kind is LIBRARY:
        return pair.code.endswith(_STARTER_LIBRARY.format(name=pair.name))
    return pair.code == STARTER_CODE


def _docstring(description: str) -> str:
    line = " ".join(description.split())
    if not line:
        return ""
    # JSON's escapes are Python's too.
    return f'""{json.dumps(line, ensure_ascii=False)}""\n\n\n'
