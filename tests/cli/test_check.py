import json
import subprocess
import sys

import pytest

from console.cli import main

CODE = "async def run(air):\n\tair.reply_to_llm(air.get_config('api_key'))\n"


def write_pair(folder, name="f", code=CODE, **saved_as):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.py").write_text(code, **saved_as)
    (folder / f"{name}.function").write_text(f'{{\n"name": "{name}", "description": "Café"}}', **saved_as)
    return folder / f"{name}.py"


def check(capsys, *paths):
    status = main(["check", "--json", *map(str, paths)])
    return status, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("saved_as", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_a_clean_pair_lists_its_variables(tmp_path, capsys, saved_as):
    path = write_pair(tmp_path, **saved_as).with_suffix(".function")
    variables = [{"name": "api_key", "secret": True, "required": True}]
    assert check(capsys, path) == (0, {"problems": [], "variables": variables})


def test_a_problem_is_printed_once_with_its_place(tmp_path, capsys):
    path = write_pair(tmp_path / "deep", code="import os\n" + CODE)
    write_pair(tmp_path / ".hidden", code="(")
    assert main(["check", str(tmp_path), str(path)]) == 1
    [line] = capsys.readouterr().out.splitlines()
    assert line.startswith(f"{path}:1:1: error import ")


def test_faults_of_whole_files_are_problems(tmp_path, capsys):
    write_pair(tmp_path, "a", encoding="cp1252")
    write_pair(tmp_path, "b").unlink()
    write_pair(tmp_path, "c", code="#" * 300_000)
    write_pair(tmp_path, "d d")
    write_pair(tmp_path, "E")
    write_pair(tmp_path, "e")
    status, report = check(capsys, tmp_path)
    codes = [problem["code"] for problem in report["problems"]]
    assert (status, codes) == (1, ["encoding", "missing_file", "too_big", "bad_name", "name_collision"])


@pytest.mark.parametrize("name", ["absent.py", ""])
def test_nothing_to_check_is_wrong_usage(tmp_path, name):
    assert main(["check", str(tmp_path / name)]) == 2


def test_checking_needs_no_django(tmp_path):
    script = "import sys; sys.modules['django'] = None; from console.cli import main; sys.exit(main())"
    assert subprocess.run([sys.executable, "-c", script, "check", write_pair(tmp_path)]).returncode == 0
