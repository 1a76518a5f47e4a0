"""`airscript init`: sets a folder up for writing functions in an editor, without a database."""

import argparse
import hashlib
import shlex
import sys
from importlib.resources import files
from pathlib import Path
from string import Template

from console.cli import UsageError
from console.cli.init_stubs import BUILTINS_STUB, air_stub
from console.cli.printing import one_line
from functions_app.airscript.modules import allowed_modules
from functions_app.airscript.surface import MEMBERS
from functions_app.formats.function.kinds import PROMPT
from functions_app.formats.service.disk import load_files
from functions_app.formats.service.folder_paths import is_in_folder_of
from functions_app.limits import limits, size_text

SETTINGS = "pyproject.toml"
FIRST_FUNCTION = "functions/delivery_date"
# The user's to change, so each is written only where there is none.
PROJECT_FILES = (SETTINGS, ".gitignore", "AGENTS.md")
FUNCTION_FILES = tuple(FIRST_FUNCTION + suffix for suffix in (".py", ".function", ".tests.yaml"))
_TYPED_START = """\
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from air import Air


async def run(air: Air) -> None:"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="is created if it is absent")
    parser.epilog = "Run it again after an upgrade, to refresh the stubs and the guide. It keeps your files."


def main(options: argparse.Namespace) -> int:
    folder: Path = options.folder
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Name a folder.")
    try:
        is_new = _set_up(folder)
    except OSError as error:
        raise UsageError(f"{error.filename or folder}: {error.strerror}.") from None
    if is_new:
        where = shlex.quote(str(folder))
        print(one_line(f"Read {folder / 'AIRSCRIPT.md'}, and try: airscript test {where}"), file=sys.stderr)
    return 0


def _set_up(folder: Path) -> bool:
    """Writes the files, and says whether the folder held no service before."""
    folder.mkdir(parents=True, exist_ok=True)
    service_files, unread = load_files(folder)
    # Many a repository has a prompts/ folder, which alone makes it no service.
    found = [*service_files, *(problem.file for problem in unread)]
    is_new = all(is_in_folder_of(path, [PROMPT]) for path in found)
    # A service that exists would gain the function at its next push.
    if is_new:
        for path in FUNCTION_FILES:
            _report(path, _write(folder, path, _template(path)))
    for path in PROJECT_FILES:
        _report(path, _write(folder, path, _template(path)))
    generated = {
        "AIRSCRIPT.md": _guide(),
        "typings/air.pyi": air_stub(),
        "typings/__builtins__.pyi": BUILTINS_STUB,
    }
    for path, text in generated.items():
        _report(path, _refresh(folder, path, text))
    if "typings" not in _text_at(folder / SETTINGS):
        advice = "For ruff and type checkers, copy the settings that init writes into an empty folder."
        print(one_line(f"{folder / SETTINGS} is your own. {advice}"), file=sys.stderr)
    return is_new


def _template(path: str) -> str:
    # With .txt at their end, this project's own tools do not take them for theirs.
    name = Path(path).name.lstrip(".") + ".txt"
    text = (files("console.cli") / "init_files" / name).read_text(encoding="utf-8")
    if "typing" not in allowed_modules():
        return text.replace(_TYPED_START, "async def run(air):")
    return text


def _guide() -> str:
    return Template(_template("AIRSCRIPT.md")).substitute(
        modules=", ".join(f"`{name}`" for name in allowed_modules()),
        members="\n".join(f"- `{member.usage}`: {member.summary}" for member in MEMBERS.values()),
        call_seconds=f"{limits().call_seconds:g}",
        compute_seconds=f"{limits().compute_seconds:g}",
        memory=size_text(limits().memory_bytes),
        requests=limits().requests,
    )


def _refresh(folder: Path, path: str, text: str) -> str:
    """Writes a generated file, also over an older one that nobody has edited. Gives what it did."""
    file = folder / path
    if not file.is_file() or _is_linked(folder, path):
        return _write(folder, path, _stamped(path, text))
    present = _text_at(file)
    _stamp, _, present_text = present.partition("\n")
    if present != _stamped(path, present_text):
        return "edited"
    if present_text == text:
        return "current"
    file.write_bytes(_stamped(path, text).encode())
    return "updated"


def _stamped(path: str, text: str) -> str:
    """Puts a line with the text's digest before it. Older folders have this line, so its words must stay."""
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    stamp = f"`airscript init` wrote this file, and refreshes it unless you edit it. {digest}"
    if path.endswith(".md"):
        return f"<!-- {stamp} -->\n{text}"
    return f"# {stamp}\n{text}"


def _write(folder: Path, path: str, text: str) -> str:
    """Writes a file where there is none, and gives what it did."""
    file = folder / path
    if _is_linked(folder, path):
        return "linked"
    if file.exists():
        return "kept"
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(text.encode())
    return "created"


def _is_linked(folder: Path, path: str) -> bool:
    """Says whether writing would go through a link, and so change a file somewhere else."""
    top = Path(path).parts[0]
    return (folder / top).is_symlink() or (folder / path).is_symlink()


def _text_at(file: Path) -> str:
    if not file.is_file():
        return ""
    # As text, since git may have changed the line ends.
    return file.read_text(encoding="utf-8", errors="replace")


def _report(path: str, outcome: str) -> None:
    if outcome == "edited":
        print(f"kept    {path} (it has your own text; delete it to get a fresh one)")
    elif outcome == "linked":
        print(f"kept    {path} (it is behind a link)")
    else:
        print(f"{outcome:8}{path}")
