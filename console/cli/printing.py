"""Wording and escaping that the output of several commands shares."""

from dataclasses import replace
from pathlib import Path

from functions_app.problems import Problem


def one_line(text: str) -> str:
    """Escapes control characters, so that a file's text cannot steer the terminal or forge a line."""
    return "".join(map(_escaped, text))


def _escaped(character: str) -> str:
    if character.isprintable():
        return character
    return ascii(character).strip("'")


def counted(number: int, noun: str, plural: str = "") -> str:
    """Writes a number with its noun: "1 file", "2 files"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number} {plural or noun + 's'}"


def in_folder(folder: Path, problem: Problem) -> Problem:
    """Puts the folder before the problem's file, so that the path works from where the command was run."""
    return replace(problem, file=str(folder / problem.file))
