"""The text of uploaded documents.

A small PDF or web page can cost any amount of time and memory to parse, so each is read in a process
of its own that has limits on both.
"""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil
from pathlib import PurePath

from functions_app.formats.documents.front_matter import MAX_TITLE, split_front_matter
from functions_app.formats.text import FileError, decode_text
from functions_app.json_types import JsonObject
from functions_app.limits import limits, size_text
from functions_app.problems import Problem

KINDS = {".pdf": "pdf", ".html": "html", ".htm": "html", ".md": "text", ".markdown": "text", ".txt": "text"}
# For all the files of one upload.
READING_SECONDS = 120.0
REFUSALS = {
    "unknown_kind": "This is not a PDF, HTML, Markdown or text file. Save it as one of those.",
    "no_text": "This file has no text that can be read. Check it, or paste its text instead.",
    "not_text": "This file is not UTF-8 text. Save it again with the encoding UTF-8.",
    "encrypted": "This PDF is encrypted. Open it with its password and save a copy without one.",
    "scanned": "This PDF has no text: it is probably a scan. Run text recognition (OCR) on it first.",
    "damaged": "This file is damaged, or is not a PDF. Download or export it again.",
    "too_complex": "This file unpacks to more than can be read safely. Export it again, or split it.",
    "too_slow": "Reading took too long and stopped at this file. Upload fewer files at once, or split it.",
    "busy": "The server is busy reading other uploads. Try again in a minute.",
}

_workers = threading.BoundedSemaphore(2)


@dataclass(frozen=True)
class Reading:
    """What one file gave."""

    # Blank unless the file itself has one.
    title: str = ""
    text: str = ""
    # A PDF's pages that gave no text.
    blank_pages: int = 0


def read_documents(files: Iterable[tuple[str, bytes]]) -> list[Reading]:
    """Reads an upload's files, each a name and content. Raises FileError at the first that cannot be read."""
    deadline = time.monotonic() + READING_SECONDS
    text_bytes = 0
    readings = []
    for name, data in files:
        reading = _read(name, data, deadline)
        if not reading.text.strip():
            raise _refusal(name, "no_text")
        text_bytes += len(reading.text.encode())
        if text_bytes > limits().upload_bytes:
            most = size_text(limits().upload_bytes)
            raise _refusal(name, "too_big", f"With this file the upload holds over {most} of text. Split it.")
        readings.append(replace(reading, title=reading.title[:MAX_TITLE].strip()))
    return readings


def title_of_file(name: str) -> str:
    """Gives the title for a file that has none of its own."""
    return " ".join(PurePath(name).stem[:MAX_TITLE].split()) or name[:MAX_TITLE]


def _read(name: str, data: bytes, deadline: float) -> Reading:
    kind = KINDS.get(PurePath(name).suffix.lower())
    if kind is None:
        raise _refusal(name, "unknown_kind")
    if kind != "pdf":
        text = decode_text(data, file=name)
        if "\0" in text:
            raise _refusal(name, "not_text")
        if kind == "text":
            return Reading(split_front_matter(text).title, text)
        data = text.encode()
    answer = _ask_worker(kind, data, deadline)
    if "refusal" in answer:
        raise _refusal(name, answer["refusal"])
    return Reading(**answer)


def _ask_worker(kind: str, data: bytes, deadline: float) -> JsonObject:
    """Has a file read in a process of its own. Gives a Reading's fields, or a code as "refusal"."""
    if not _workers.acquire(timeout=READING_SECONDS / 4):
        return {"refusal": "busy"}
    seconds = max(0, deadline - time.monotonic())
    try:
        done = run_worker("worker", [kind, str(ceil(seconds) + 1)], data, timeout=seconds)
    except subprocess.TimeoutExpired:
        return {"refusal": "too_slow"}
    finally:
        _workers.release()
    if done.returncode:
        return {"refusal": "too_complex"}
    answer: JsonObject = json.loads(done.stdout)
    return answer


def run_worker(
    module: str, arguments: list[str], data: bytes, *, timeout: float
) -> subprocess.CompletedProcess[bytes]:
    """Runs a module of this package as a process, with `data` as its input. Raises TimeoutExpired."""
    # -P: a file in the server's working folder must not pass for a module.
    command = [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments]
    return subprocess.run(
        command, input=data, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, timeout=timeout
    )


def _refusal(name: str, code: str, message: str = "") -> FileError:
    return FileError(Problem(name, 1, 1, "error", code, message or REFUSALS[code]))
