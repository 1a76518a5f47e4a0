"""The warning for a step with no way on, from `airscript check`, the API and a push."""

import json

import pytest

from console.cli.check_targets import find_targets
from tests.support.yaml_entries import builtin

NEXT, END, TRANSFER = (builtin(name, name) for name in ("proceed", "end_call", "human_transfer"))
OPEN = {"enabled": True, "to": "+441234567890"}


def to(step):
    return builtin(f"to_{step}", "proceed", step)


def stuck(folder, own="", one="[]", two=NEXT, code=None, attached=(), transfer=None):
    """The steps that are warned of, among one, two and three. `code` is the body of a function of one."""
    files = {"lib/flow.py": "def onward(air):\n    air.proceed()\n"}
    if code:
        attached = ["script"]
        imports = "from lib import flow\n" if "flow" in code else ""
        files["functions/script.py"] = f"{imports}async def run(air):\n    {code}\n"
        files["functions/script.function"] = json.dumps({"name": "script", "description": "Does it."})
    config = {"steps": [{"slug": "one", "functions": list(attached)}, {"slug": "two"}, {"slug": "three"}]}
    if transfer:
        config["transfer"] = transfer
    files |= {"agents/desk/config.yaml": json.dumps(config), "agents/desk/functions.yaml": own}
    for step, text in {"one": one, "two": two, "three": "[]"}.items():
        files[f"agents/desk/steps/{step}/functions.yaml"] = text
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    steps = warned_of(folder)
    assert warned_of(folder / "agents/desk") == steps
    return steps


def warned_of(path):
    problems = [problem for target in find_targets(path) for problem in target.check().problems]
    warnings = [
        problem for problem in problems if (problem.severity, problem.code) == ("warning", "no_way_on")
    ]
    return [problem.file.split("/")[-2] for problem in warnings]


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        ({"two": "[]"}, ["one", "two"]),
        ({"one": NEXT}, []),
        ({"one": to("one")}, ["one"]),
        ({"own": NEXT, "two": "[]"}, []),
        ({"own": to("one"), "two": "[]"}, ["one"]),
        # Hanging up does not get anyone to the later steps, but may end a branch.
        ({"own": END}, ["one"]),
        ({"one": NEXT + to("three"), "two": END}, []),
        ({"one": NEXT + to("three"), "two": TRANSFER, "transfer": OPEN}, []),
        ({"one": NEXT + to("three"), "two": TRANSFER}, ["two"]),
        ({"one": "- name: [unfinished"}, []),
        ({"code": "air.reply_to_llm('air.proceed()')"}, ["one"]),
        ({"code": "air.proceed()"}, []),
        ({"code": "air.proceed('three')"}, []),
        ({"code": "air.proceed('gone')"}, ["one"]),
        ({"code": "air.proceed(air.args['step'])"}, []),
        ({"code": "flow.onward(air)"}, []),
        ({"code": "air.transfer()", "two": NEXT + to("two"), "transfer": OPEN}, []),
        ({"attached": ["a_global"]}, []),
    ],
)
def test_a_step_before_the_last_needs_a_way_on(tmp_path, agent, expected):
    assert stuck(tmp_path, **agent) == expected


def test_the_api_and_a_push_warn_too_and_still_save(desk, served):
    steps = [{"slug": slug, "functions_yaml": "[]"} for slug in ("one", "two")]
    saved = served.api("PUT", "/agents/desk", json={"steps": steps})
    files = served.api("GET", "/bundle").json()["files"]
    pushed = served.api("PUT", "/bundle", json={"files": files})
    path = "agents/desk/steps/one/functions.yaml"
    for answer in (saved, pushed):
        assert answer.status_code == 200
        assert [(each["file"], each["code"]) for each in answer.json()["problems"]] == [(path, "no_way_on")]
    mended = served.api("PUT", "/bundle", json={"files": {**files, path: NEXT}})
    assert mended.json()["problems"] == []
    assert "problems" not in served.api("GET", "/agents/desk").json()
