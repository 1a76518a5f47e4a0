"""`airscript convert`: writes pairs from tool definitions or an OpenAPI document, without a database."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from console.cli import UsageError
from console.cli.printing import counted, one_line
from functions_app.formats.convert.conversion import Conversion, Converted, convert
from functions_app.formats.convert.drafts import Candidate
from functions_app.formats.function.pair import Pair
from functions_app.formats.text import FileError
from functions_app.limits import limits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="JSON, JSON Lines or YAML")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the pairs")
    parser.add_argument("--force", action="store_true", help="replace files that are already there")
    parser.add_argument(
        "--prefix", default="", help="starts the names of an API's variables; by default its title"
    )


def main(options: argparse.Namespace) -> int:
    try:
        conversion = _convert(options.file, options.prefix)
        written = _write_all(conversion.converted, options.out, force=options.force)
    except FileError as error:
        print(one_line(str(error.problem)), file=sys.stderr)
        return 1
    except OSError as error:
        raise UsageError(f"{error.filename or options.out}: {error.strerror}.") from None
    _summarise(conversion, written, options.out)
    is_damaged = any(skipped.is_damaged for skipped in conversion.skipped)
    if is_damaged or written == 0 or written < len(conversion.converted):
        return 1
    return 0


def _convert(file: Path, prefix: str) -> Conversion:
    with file.open("rb") as stream:
        data = stream.read(limits().convert_bytes + 1)
    _show_progress("Reading...")
    try:
        return convert(data, file=str(file), prefix=prefix, track=_counting)
    finally:
        _show_progress("")


def _counting(candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    for number, candidate in enumerate(candidates, 1):
        _show_progress(f"Converting {number} of {len(candidates)}...")
        yield candidate


def _show_progress(text: str) -> None:
    """Writes over the terminal's last line. A log or a pipe gets nothing."""
    if sys.stderr.isatty():
        print(f"\r{text:30}\r", end="", file=sys.stderr, flush=True)


def _write_all(functions: list[Converted], folder: Path, *, force: bool) -> int:
    """Writes each function that nothing is in the way of, and gives their number."""
    if not functions:
        return 0
    if folder.is_file():
        raise UsageError(f"{folder} is a file. --out names a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    present = {path.name.lower(): path for path in folder.iterdir()}
    written = 0
    for function in functions:
        obstacle = _obstacle(function.pair, present, force=force)
        if obstacle:
            print(one_line(f"skipped {function.source}: {obstacle}"))
        else:
            _write(function.pair, folder)
            _print_written(function)
            written += 1
    return written


def _write(pair: Pair, folder: Path) -> None:
    for name, content in pair.files.items():
        # Never write through a link to somewhere else.
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(content.encode())


def _print_written(function: Converted) -> None:
    line = f"wrote {function.pair.name}"
    if function.source != function.pair.name:
        line += f" ({function.source})"
    print(one_line(line))
    for note in function.notes:
        print(one_line(f"  {note}"))


def _obstacle(pair: Pair, present: dict[str, Path], *, force: bool) -> str | None:
    """Says why the pair cannot be written, if so. `present` has the folder's entries by lower-case name."""
    for name, content in pair.files.items():
        path = present.get(name.lower())
        if path is None:
            continue
        if path.name != name or path.is_dir():
            return f"{path} is in the way of {name}. Rename or remove it."
        if not force and not (path.is_file() and path.read_bytes() == content.encode()):
            return f"{path} already exists and differs. Pass --force to replace it."
    return None


def _summarise(conversion: Conversion, written: int, folder: Path) -> None:
    for skipped in conversion.skipped:
        print(one_line(f"skipped {skipped.source}: {skipped.reason}"))
    for note in conversion.notes:
        print(one_line(note))
    unwritten = len(conversion.converted) + len(conversion.skipped) - written
    print(f"Wrote {counted(written, 'function')} to {folder}; skipped {unwritten}.", file=sys.stderr)
