"""A service's five kinds of file, through `airscript check`, `test` and `push`, and then called."""

import json

import pytest

from console.cli import main
from tests.support.api_agent import call
from tests.support.ways_of_saving import every_way

CODE, DEFINITION, TESTS = (f"functions/greet.{end}" for end in ("py", "function", "tests.yaml"))
CONFIG, DECLARED = "agents/desk/config.yaml", "agents/desk/functions.yaml"
FILES = {
    CODE: """\
async def run(air):
  if air.args["who"]:
    grüße = "Grüße aus " + air.get_config("city")
    air.reply_to_llm(f"{grüße}, {air.args['who']}")
""",
    DEFINITION: """\
{
  "name": "greet",
  "description": "Grüßt 東京.",
  "parameters": {
    "type": "object",
    "properties": {"who": {"type": "string", "description": "Wer"}}
  }
}
""",
    TESTS: """\
- name: grüßt
  args:
    who: Zoë
  variables:
    city: Genève
  expect:
    reply: Grüße aus Genève, Zoë
""",
    CONFIG: """\
name: Réception
functions:
  - greet
variables:
  city: Zürich
""",
    DECLARED: """\
- name: hang_up
  description: Dit « adiós ».
  args: []
  execution:
    type: builtin
    operation: end_call
""",
}


@pytest.fixture
def airscript(tmp_path, capsys):
    def airscript(command, files, encoding="utf-8"):
        for name, text in (FILES | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode(encoding if name in files else "utf-8", "replace"))
        return main([command, str(tmp_path)]), capsys.readouterr().out.replace(f"{tmp_path}/", "")

    return airscript


@every_way
def test_a_service_works_however_its_files_were_saved(airscript, served, monkeypatch, saved):
    monkeypatch.setenv("AIRSCRIPT_URL", served.url)
    monkeypatch.setenv("AIRSCRIPT_API_KEY", served.key)
    files = {name: saved(text) for name, text in FILES.items()}
    assert airscript("check", files) == airscript("check", {})
    status, report = airscript("test", files)
    assert status == 0 and report.startswith("ok") and report.endswith(": grüßt\n")
    assert airscript("push", files)[0] == 0

    assert served.api("GET", "/agents/desk").json()["name"] == "Réception"
    tools = json.dumps(served.api("GET", "/agents/desk/tools").json(), ensure_ascii=False)
    assert '"Grüßt 東京."' in tools and '"Dit « adiós »."' in tools
    assert call(served, arguments={"who": "Zoë"})["reply"] == "Grüße aus Zürich, Zoë"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("name", "line"), {CODE: 3, DEFINITION: 3, TESTS: 1, CONFIG: 1, DECLARED: 2}.items())
def test_another_encoding_is_named_on_the_line_of_its_first_accent(airscript, name, line, line_end):
    status, report = airscript("check", {name: FILES[name].replace("\n", line_end)}, "cp1252")
    assert status == 1 and f"{name}:{line}:1: error encoding This file is not UTF-8" in report


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
@pytest.mark.parametrize("name", FILES)
def test_utf_16_is_named(airscript, name, encoding):
    status, report = airscript("check", {name: FILES[name]}, encoding)
    assert status == 1 and f"{name}:" in report and "not UTF-8" in report


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        (lambda text: f"```\n{text}```\n", ("``` lines", "from pasting")),
        (lambda text: text.replace("\n  ", "\n\xa0\xa0"), ("invisible character", "no-break spaces")),
    ],
    ids=["from_a_chat", "from_a_web_page"],
)
@pytest.mark.parametrize("name", FILES)
def test_what_pasting_leaves_behind_is_named(airscript, name, pasted, cause):
    status, report = airscript("check", {name: pasted(FILES[name])})
    assert status == 1
    assert any(line.startswith(name) and words in line for line in report.split("\n") for words in cause)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "cause"),
    [
        ("    air", "\tair", 4, "mixes tabs and spaces"),
        ('"city"', "“city”", 3, "curly quotes"),
        (" + ", " + \\ \n", 3, "not even a space"),
    ],
)
def test_a_slip_in_the_code_is_named_on_its_line(airscript, right, wrong, line, cause):
    status, report = airscript("check", {CODE: FILES[CODE].replace(right, wrong)})
    assert status == 1 and report.startswith(f"{CODE}:{line}:") and cause in report
