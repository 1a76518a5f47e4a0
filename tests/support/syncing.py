"""Runs `airscript push` and `pull` against the served console, and reads what each side has."""

import pytest

from console.cli import main


@pytest.fixture
def sync(served, monkeypatch, capsys):
    monkeypatch.setenv("AIRSCRIPT_URL", served.url)

    def sync(*arguments, key=served.key):
        monkeypatch.setenv("AIRSCRIPT_API_KEY", key)
        status = main(list(map(str, arguments)))
        return status, "".join(capsys.readouterr())

    return sync


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stored(served):
    return served.api("GET", "/bundle?dry_run=true").json()["files"]


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder
