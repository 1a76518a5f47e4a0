"""`check`, `run` and `test` with libraries on disk."""

import json
from pathlib import Path

import pytest

from console.cli import main

FILES = {
    "shop/functions/f.py": "from lib.crm import hi\n\nasync def run(air):\n    air.reply_to_llm(hi(air))\n",
    "shop/functions/f.function": '{"name": "f", "description": "Greets."}',
    "shop/functions/f.tests.yaml": "- {name: greets, variables: {city: York}, expect: {reply: Hi York}}",
    "shop/functions/g.py": "async def run(air):\n    air.reply_to_llm('g')\n",
    "shop/functions/g.function": '{"name": "g", "description": "Stands alone."}',
    "shop/functions/g.tests.yaml": "- {name: alone, expect: {reply: g}}",
    "shop/lib/crm.py": "from lib import words\n\ndef hi(air):\n  return words.HI + air.get_config('city')\n",
    "shop/lib/words.py": "HI = 'Hi '\n",
}
WORDS = "shop/lib/words.py"


def write(files):
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)


@pytest.fixture(autouse=True)
def _service(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(FILES)


def check(capsys, *paths):
    status = main(["check", "--json", *paths])
    return status, [(each["file"], each["code"]) for each in json.loads(capsys.readouterr().out)["problems"]]


@pytest.mark.parametrize(("folder", "file"), [(".", "shop/functions/f.py"), ("shop/functions", "f.py")])
def test_lib_is_found_one_level_up(capsys, monkeypatch, folder, file):
    monkeypatch.chdir(folder)
    assert main(["run", file, "--var", "city=Hull"]) == 0
    assert capsys.readouterr().out == "Hi Hull\n"
    assert main(["check", file]) == 0 and main(["test", file]) == 0


def test_var_wins_over_an_env_file_when_spelled_as_in_that_file(capsys):
    write({".env": "CITY=York\n"})
    assert main(["run", "shop/functions/f.py", "--env-file", ".env", "--var", "CITY=Hull"]) == 0
    assert capsys.readouterr().out == "Hi Hull\n"


def test_a_library_beside_the_file_wins(capsys):
    write({"shop/functions/lib/words.py": "HI = 'Hello '\n"})
    assert main(["run", "shop/functions/f.py", "--var", "city=Hull"]) == 0
    assert capsys.readouterr().out == "Hello Hull\n"


def test_a_folder_is_checked_and_tested_with_its_libraries(capsys):
    write({"shop/lib/__init__.py": "", "shop/lib/__pycache__/crm.py": "import os", "shop/lib/README.md": ""})
    assert main(["check", "shop", "shop/lib", WORDS]) == 0
    assert capsys.readouterr().err == "Checked 2 functions and 2 libraries: 0 errors, 0 warnings.\n"
    assert main(["test", "shop"]) == 0
    assert capsys.readouterr().err == "2 passed, 0 failed.\n"
    for path in ("shop", "shop/functions/f.py"):
        main(["check", "--json", path])
        assert [use["name"] for use in json.loads(capsys.readouterr().out)["variables"]] == ["city"]


@pytest.mark.parametrize("path", [".", "shop", "shop/lib", WORDS, "shop/lib/crm.py", "shop/functions/f.py"])
def test_an_error_in_a_library_is_shown_once_in_its_own_file(capsys, path):
    write({WORDS: "HI = 'Hi '\n\nasync def run(air):\n    pass\n"})
    assert check(capsys, path) == (1, [(WORDS, "bad_library")])


@pytest.mark.parametrize("data", [b"HI = nothing\n", "HI = 'Hi '".encode("utf-16")])
def test_a_faulty_library_stops_only_its_importers(capsys, data):
    Path(WORDS).write_bytes(data)
    assert main(["run", "shop/functions/f.py", "--json"]) == 1
    out, err = capsys.readouterr()
    assert "lib/words.py does not pass" in json.loads(out)["error"]["message"] and err.startswith(WORDS)
    assert [file for file, _ in check(capsys, "shop")[1]] == [WORDS]
    assert main(["test", "shop"]) == 1
    assert capsys.readouterr().err == "1 passed, 0 failed. 1 function had errors and did not run.\n"
    assert main(["test", WORDS]) == 1


def test_a_library_is_tested_through_its_importers_and_is_never_run(capsys):
    write({WORDS: "HI = 'Bye '\n"})
    for path in (WORDS, "shop/lib"):
        assert main(["test", path]) == 1
        assert capsys.readouterr().err == "0 passed, 1 failed.\n"
    assert main(["run", WORDS]) == 2
    assert "is a library" in capsys.readouterr().err


def test_a_function_in_a_folder_named_lib_is_still_a_function(capsys):
    write({f"lib/g{end}": FILES[f"shop/functions/g{end}"] for end in (".py", ".function", ".tests.yaml")})
    assert [main([command, "lib/g.py"]) for command in ("check", "run", "test")] == [0, 0, 0]
    assert "Checked 1 function:" in capsys.readouterr().err
