"""The process in which a function's web page is turned into Markdown: the page in, JSON out."""

import json
import os
import resource
import signal
import sys
import time
from contextlib import suppress

from functions_app.formats.documents.html_text import read_html
from functions_app.formats.documents.worker import RECURSION_LIMIT


def main(seconds: float, memory_bytes: int, *, links: bool) -> None:
    sys.setrecursionlimit(RECURSION_LIMIT)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
    # Calls that are quick go first.
    os.nice(10)
    # Its signal ends this process after that much computing, even inside the parser.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    started = time.process_time()
    _title, text = read_html(sys.stdin.buffer.read().decode(), links=links)
    answer = {"text": text, "seconds": time.process_time() - started}
    sys.stdout.buffer.write(json.dumps(answer, ensure_ascii=False).encode())


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]), links=sys.argv[3] == "True")
