"""Turns what was saved or posted into the text that every format reads."""

from functions_app.limits import limits, size_text
from functions_app.problems import Problem


class FileError(Exception):
    """A file that cannot be read as text at all."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem


def clean_text(text: str) -> str:
    """Removes a byte order mark, and ends every line with a plain line feed."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def decode_file(data: bytes, *, file: str) -> str:
    """Decodes a file that must keep within the limit on a file's size. Raises FileError."""
    problem = size_problem(len(data), file=file)
    if problem:
        raise FileError(problem)
    return decode_text(data, file=file)


def decode_text(data: bytes, *, file: str) -> str:
    """Decodes and cleans UTF-8 of any size. Raises FileError on the line of the first bad byte."""
    try:
        return clean_text(data.decode())
    except UnicodeDecodeError as error:
        line = clean_text(data[: error.start].decode()).count("\n") + 1
        message = "This file is not UTF-8 text. Save it again with the encoding UTF-8."
        raise FileError(Problem(file, line, 1, "error", "encoding", message)) from None


def size_problem(size: int, *, file: str) -> Problem | None:
    if size <= limits().file_bytes:
        return None
    message = f"This file is larger than the limit of {size_text(limits().file_bytes)}. Make it shorter."
    return Problem(file, 1, 1, "error", "too_big", message)
