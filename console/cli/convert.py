"""`airscript convert`: writes pairs from tool definitions or an OpenAPI document, without a database."""

import argparse
import sys
from pathlib import Path

from console.cli import UsageError
from functions_app.formats.convert.conversion import Conversion, Converted, convert
from functions_app.formats.function.pair import SUFFIXES, Pair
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
        with options.file.open("rb") as stream:
            data = stream.read(limits().convert_bytes + 1)
        conversion = convert(data, file=str(options.file), prefix=options.prefix)
        written = _write_all(conversion.converted, options.out, force=options.force)
    except FileError as error:
        print(_printable(str(error.problem)), file=sys.stderr)
        return 1
    except OSError as error:
        raise UsageError(f"{error.filename or options.out}: {error.strerror}.") from None
    _summarise(conversion, written, options.out)
    is_damaged = any(each.is_damaged for each in conversion.skipped)
    return int(is_damaged or written == 0 or written < len(conversion.converted))


def _write_all(converted: list[Converted], folder: Path, *, force: bool) -> int:
    if not converted:
        return 0
    if folder.is_file():
        raise UsageError(f"{folder} is a file. --out names a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    present = {path.name.lower(): path for path in folder.iterdir()}
    written = 0
    for each in converted:
        if obstacle := _obstacle(each.pair, present, force=force):
            print(_printable(f"skipped {each.source}: {obstacle}"))
            continue
        for name, content in _files(each.pair).items():
            # Never write through a link to somewhere else.
            (folder / name).unlink(missing_ok=True)
            (folder / name).write_bytes(content)
        written += 1
        print(_printable(f"wrote {each.pair.name}" + f" ({each.source})" * (each.source != each.pair.name)))
        for note in each.notes:
            print(_printable(f"  {note}"))
    return written


def _files(pair: Pair) -> dict[str, bytes]:
    texts = zip(SUFFIXES, (pair.code, pair.definition), strict=True)
    return {pair.name + suffix: text.encode() for suffix, text in texts}


def _obstacle(pair: Pair, present: dict[str, Path], *, force: bool) -> str | None:
    for name, content in _files(pair).items():
        if (path := present.get(name.lower())) is None:
            continue
        if path.name != name or path.is_dir():
            return f"{path} is in the way of {name}. Rename or remove it."
        if not force and not (path.is_file() and path.read_bytes() == content):
            return f"{path} already exists and differs. Pass --force to replace it."
    return None


def _summarise(conversion: Conversion, written: int, folder: Path) -> None:
    for each in conversion.skipped:
        print(_printable(f"skipped {each.source}: {each.reason}"))
    for note in conversion.notes:
        print(_printable(note))
    skipped = len(conversion.converted) + len(conversion.skipped) - written
    print(f"Wrote {written} function{'s' * (written != 1)} to {folder}; skipped {skipped}.", file=sys.stderr)


def _printable(text: str) -> str:
    """A document's text must not steer the terminal, or forge a line of the report."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
