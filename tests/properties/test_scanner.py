"""The scanner finds just the variables that a function reads when it runs."""

import asyncio
from textwrap import indent

from hypothesis import given
from hypothesis import strategies as st

from functions_app.airscript.checker import check_code
from functions_app.airscript.scanner import scan_variables
from tests.support.seeded import seeded

# Each is a piece of the module and a piece of `run`. ID makes their names unique.
READS = [
    ("", "AIR.get_config(NAME DEFAULT)"),
    ("", "AIR.get_config(\n    name=NAME  # a comment\n    DEFAULT,\n)"),
    ("", 'name_ID = NAME\nf"<{AIR.get_config(name_ID DEFAULT)}>"'),
    ("", "alias_ID = AIR\nalias_ID.get_config(NAME DEFAULT)"),
    ("", "read_ID = AIR.get_config\nread_ID(NAME DEFAULT)"),
    ("", "[AIR.get_config(each DEFAULT) for each in [NAME]]"),
    ("", "for each_ID in (NAME,):\n    AIR.get_config(each_ID DEFAULT)"),
    ("", "(lambda: AIR.get_config(NAME DEFAULT))()"),
    ("", "one_ID, two_ID = NAME, 'unread'\nAIR.get_config(one_ID DEFAULT)"),
    ("NAME_OF_ID = NAME", "AIR.get_config(NAME_OF_ID DEFAULT)"),
    ("START_ID = NAME", "AIR.get_config(f'{START_ID}_url' DEFAULT)\nAIR.get_config(START_ID + '2' DEFAULT)"),
    ("shadowed_ID = 'unread'", "shadowed_ID = NAME\nAIR.get_config(shadowed_ID DEFAULT)"),
    (
        "def get_ID(a, name, default=None):\n    return a.get_config(name, default)",
        "get_ID(AIR, NAME DEFAULT)",
    ),
    ("async def get_ID(a, *, n=NAME):\n    return a.get_config(n DEFAULT)", "await get_ID(AIR)"),
    (
        "class Api_ID:\n    def __init__(self, a):\n        self.a = a\n"
        "    def get_ID(self, name):\n        return self.a.get_config(name DEFAULT)",
        "Api_ID(AIR).get_ID(NAME)",
    ),
    ("# AIR.get_config(NAME)", "\"AIR.get_config('unread')\""),
    ("", "{}.get(NAME)"),
]
NAMES = st.sampled_from(["url", "api_key", "URL"]) | st.text("aé東 -_.'\"\\{#", min_size=1, max_size=6)
USES = st.tuples(st.sampled_from(READS), NAMES, st.sampled_from(["", ", default=''", ", default=5"]))


@st.composite
def functions(draw):
    air, top, body = draw(st.sampled_from(["air", "ctx"])), [], []
    for number, (pieces, name, default) in enumerate(draw(st.lists(USES, min_size=1, max_size=6))):
        for piece, lines in zip(pieces, (top, body), strict=True):
            piece = piece.replace("NAME_OF", "CONSTANT").replace("ID", str(number)).replace("AIR", air)
            lines.append(piece.replace("DEFAULT", default).replace("NAME", repr(name)))
    margin = draw(st.sampled_from(["    ", "\t"]))
    return "\n".join([*top, f"async def run({air}):", indent("\n".join(body), margin)])


class Reads(dict):
    """Stands in for `air`, and notes whether each variable was ever read without a default."""

    def get_config(self, name, default=None):
        self[name] = self.get(name, False) or default is None


@seeded(100)
@given(functions())
def test_the_scanner_finds_what_running_the_code_reads(code):
    names, reads = {}, Reads()
    exec(code, names)
    asyncio.run(names["run"](reads))
    assert {use.name: use.required for use in scan_variables(code)} == reads


@seeded(100)
@given(functions(), st.data())
def test_half_typed_code_is_scanned_and_checked_with_problems_on_real_lines(code, data):
    start = data.draw(st.integers(0, len(code)))
    typed = data.draw(st.sampled_from(["", ".", ".text", "await ", "*", "(", "'", "\n", "\0", "é"]))
    code = code[:start] + typed + code[start + data.draw(st.integers(0, 12)) :]
    names = [use.name for use in scan_variables(code)]
    assert len(set(names)) == len(names)
    assert all(0 < each.line <= code.count("\n") + 1 for each in check_code(code, file="f.py", declared=[]))
