"""`airscript init`."""

import ast
import os
import re
import shutil
import subprocess
import sys

import pytest

from console.cli import init, main
from functions_app.airscript.modules import MODULES
from functions_app.airscript.surface import MEMBERS
from tests.support.editor_tools import assert_accepted, run_tool

STUB = "typings/air.pyi"
GUIDE = "AIRSCRIPT.md"
MISUSES = """\
from typing import TYPE_CHECKING

from lib.crm import find_customer

if TYPE_CHECKING:
    from air import Air


async def run(air: Air) -> None:
    air.loop_back = True
    air.reply("Hello")  # attr-defined
    air.http_get("https://shop.example")  # unused-coroutine
    body = await air.http_get("https://shop.example", verify=False)  # call-arg
    air.reply_to_llm(body.upper())  # union-attr
    await air.sleep("1")  # arg-type
    await find_customer(air, 7)  # arg-type
    count: int = await air.store.increment(7, ttl=60) + await air.store.get("a", 0, scope="caller")
    air.store.set("a", count)  # unused-coroutine
    await air.store.put("a", 1)  # attr-defined
    text = await air.http_get("https://shop.example")
    if text is None:
        air.fail("No answer.")
    air.reply_to_llm(text.upper())
    air.reply_to_llm(jsno.dumps(1))
"""


@pytest.fixture
def airscript(capsys):
    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def folder(tmp_path, airscript):
    assert airscript("init", tmp_path / "my service")[0] == 0
    return tmp_path / "my service"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def add_the_guides_function(folder):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (folder / GUIDE).read_text(), re.DOTALL))
    for language, suffix in (("python", "py"), ("json", "function"), ("yaml", "tests.yaml")):
        (folder / f"functions/stock_level.{suffix}").write_text(blocks[language])


def test_the_installed_command_writes_a_working_folder_without_a_database(tmp_path):
    installed = os.environ.get("TESTS_INSTALLED_AIRSCRIPT")
    command = [installed] if installed else [sys.executable, "-m", "console"]
    environment = {**os.environ, "AIRSCRIPT_DATA_DIR": str(tmp_path / "data")}
    for name, said in (
        ("init", "created"),
        ("check", "0 errors, 0 warnings"),
        ("test", "2 passed, 0 failed"),
    ):
        done = subprocess.run(
            [*command, name, tmp_path / "new"], env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0 and said in done.stdout + done.stderr
    assert list(tmp_path.iterdir()) == [tmp_path / "new"]


def test_the_folder_can_be_pushed_and_a_pull_leaves_it_as_it_is(served, folder, airscript, monkeypatch):
    monkeypatch.setenv("AIRSCRIPT_URL", served.url)
    monkeypatch.setenv("AIRSCRIPT_API_KEY", served.key)
    before = contents(folder)
    status, output = airscript("push", folder)
    assert (status, output.count("created"), "warning" in output) == (0, 3, False)
    assert airscript("pull", folder)[0] == 0
    assert before.items() <= contents(folder).items()


def test_ruff_and_mypy_accept_airscript_and_catch_its_misuse(folder, airscript):
    add_the_guides_function(folder)
    (folder / "lib").mkdir()
    (folder / "lib/crm.py").write_text(
        "async def find_customer(air, email: str):\n    return json.dumps(email)\n"
    )
    untyped = 'from lib import crm\n\n\nasync def run(air):\n    await crm.find_customer(air, "a")\n'
    (folder / "functions/with-hyphen.py").write_text(untyped)
    (folder / "functions/with-hyphen.function").write_text('{"name": "with-hyphen", "description": "Finds."}')
    assert_accepted(folder)
    assert airscript("check", folder)[0] == 0

    (folder / "functions/misuses.py").write_text(MISUSES)
    marked = [(str(number), line.partition("  # ")[2]) for number, line in enumerate(MISUSES.split("\n"), 1)]
    found = re.findall(r"misuses\.py:(\d+): error: .*\[(.+)\]$", run_tool(folder, "mypy")[1], re.MULTILINE)
    assert found == [(number, code) for number, code in marked if code]
    assert "Undefined name `jsno`" in run_tool(folder, "ruff", "check")[1]


def test_the_guides_function_passes_its_test(folder, airscript):
    add_the_guides_function(folder)
    assert "0 errors, 0 warnings" in airscript("check", folder)[1]
    assert "3 passed, 0 failed" in airscript("test", folder)[1]


def test_the_guide_and_the_stub_have_every_member(folder):
    guide, stub = (folder / GUIDE).read_text(), (folder / STUB).read_text()
    assert all(f"`{module}`" in guide for module in MODULES)
    for member in MEMBERS.values():
        assert member.usage in guide and member.summary in stub
    # A user's editor may not find this project's packages.
    imported = {node.module for node in ast.parse(stub).body if isinstance(node, ast.ImportFrom)}
    assert {name.split(".")[0] for name in imported} <= sys.stdlib_module_names


def test_the_stub_defines_every_name_that_it_uses(folder):
    status, output = run_tool(folder, "ruff", "check", "--isolated", "--select", "F", STUB)
    assert status == 0, output


def test_the_folder_follows_a_narrower_list_of_modules(tmp_path, airscript, monkeypatch):
    monkeypatch.setenv("AIRSCRIPT_MODULES", "json")
    airscript("init", tmp_path)
    assert "`hashlib`" not in (tmp_path / GUIDE).read_text()
    add_the_guides_function(tmp_path)
    assert "3 passed, 0 failed" in airscript("test", tmp_path)[1]


def test_a_second_run_changes_nothing(folder, airscript):
    before = contents(folder)
    assert airscript("init", folder)[0] == 0
    assert contents(folder) == before


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_an_upgrade_refreshes_the_stub(folder, airscript, monkeypatch, line_end):
    (folder / STUB).write_bytes((folder / STUB).read_bytes().replace(b"\n", line_end))
    monkeypatch.setattr(init, "air_stub", lambda: "class Air: ...\n")
    assert f"updated {STUB}" in airscript("init", folder)[1]
    assert (folder / STUB).read_text().endswith("\nclass Air: ...\n")


@pytest.mark.parametrize("keeps_start", [True, False])
def test_no_text_of_the_users_is_overwritten(folder, airscript, keeps_start):
    for path, text in contents(folder).items():
        (folder / path).write_bytes(text * keeps_start + b"# mine \xff\n")
    before = contents(folder)
    status, output = airscript("init", folder)
    assert (status, contents(folder)) == (0, before)
    assert "delete it to get a fresh one" in output
    assert ("pyproject.toml is your own" in output) != keeps_start


def test_a_service_that_exists_gains_no_function(tmp_path, airscript):
    (tmp_path / "agents/desk").mkdir(parents=True)
    (tmp_path / "agents/desk/prompt.md").write_text("Be kind.")
    assert airscript("init", tmp_path)[0] == 0
    assert (tmp_path / STUB).exists() and not (tmp_path / "functions").exists()


def test_nothing_is_written_through_a_link(folder, tmp_path, airscript):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    shutil.rmtree(folder / "typings")
    (folder / "typings").symlink_to(elsewhere)
    (folder / "AGENTS.md").unlink()
    (folder / "AGENTS.md").symlink_to(elsewhere / "absent")
    assert airscript("init", folder)[1].count("behind a link") == 3
    assert not contents(elsewhere)


@pytest.mark.parametrize("target", ["typings", "typings/below", "."])
def test_a_file_in_the_way_is_named(tmp_path, airscript, target):
    (tmp_path / "typings").write_text("mine")
    status, output = airscript("init", tmp_path / target)
    assert status == 2 and str(tmp_path / "typings") in output
    assert (tmp_path / "typings").read_text() == "mine"
