import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from console.cli import main
from tests.support.paths import CORPUS


@pytest.fixture
def corpus():
    folder = CORPUS
    if not folder.exists():
        pytest.skip("needs the corpus of real tool definitions and OpenAPI documents")
    return folder


@pytest.fixture
def convert(tmp_path, capsys):
    """Runs `airscript convert` on a path, on bytes or text, or on a value as JSON."""
    out = tmp_path / "out"

    def definition(name):
        return json.loads((out / f"{name}.function").read_text())

    def call(name, arguments, **variables):
        settings = [part for pair in variables.items() for part in ("--var", "=".join(pair))]
        main(["run", str(out / f"{name}.py"), "--json", "--args", json.dumps(arguments), *settings])
        return json.loads(capsys.readouterr().out)

    def check():
        main(["check", str(out), "--json"])
        return json.loads(capsys.readouterr().out)

    def run(source, *options):
        if not isinstance(source, Path):
            content = source if isinstance(source, str | bytes) else json.dumps(source)
            source = tmp_path / "input"
            source.write_bytes(content if isinstance(content, bytes) else content.encode())
        status = main(["convert", str(source), "--out", str(out), *options])
        printed = capsys.readouterr()
        return SimpleNamespace(
            status=status,
            report=printed.out,
            errors=printed.err,
            out=out,
            names=sorted(path.stem for path in out.glob("*.py")),
            definition=definition,
            call=call,
            check=check,
        )

    return run


@pytest.fixture
def server(web_server):
    server = web_server()
    server.route("*", {"fine": True})
    return server


@pytest.fixture
def send(convert, server):
    """The request that the document's one function makes."""

    def run(document, arguments, **variables):
        converted = convert(document)
        assert {each["code"] for each in converted.check()["problems"]} <= {"undescribed"}
        result = converted.call("act", arguments, shop_url=server.url, **variables)
        assert result["reply"] == '{"fine": true}', result
        return server.requests[-1]

    return run
