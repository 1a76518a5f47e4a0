"""The process in which `extraction` has a PDF or a web page read: the file in, JSON out."""

import io
import json
import logging
import resource
import sys
from contextlib import suppress
from logging.handlers import BufferingHandler

from functions_app.json_types import JsonObject
from functions_app.limits import MB

MEMORY_BYTES = 768 * MB
# markdownify recurses, three calls for each level of a page, and unclosed tags make pages deep.
RECURSION_LIMIT = 20_000


def read_page(data: bytes) -> JsonObject:
    # Here, because PDFs need not wait for it to load.
    from functions_app.formats.documents.html_text import read_html

    sys.setrecursionlimit(RECURSION_LIMIT)
    title, text = read_html(data.decode())
    return {"title": title, "text": text}


def read_pdf(data: bytes) -> JsonObject:
    # Here, because web pages need not wait for it to load.
    from pypdf import PdfReader, errors

    from functions_app.formats.documents.pdf.headings import read_outline
    from functions_app.formats.documents.pdf.lines import lines_of
    from functions_app.formats.documents.pdf.markdown import as_markdown

    # pypdf only logs a stream that it cannot unpack, and then takes the page for an empty one.
    broken_streams = BufferingHandler(sys.maxsize)
    logging.getLogger("pypdf.filters").addHandler(broken_streams)
    try:
        reader = PdfReader(io.BytesIO(data))
        pages = [lines_of(page, number) for number, page in enumerate(reader.pages)]
    except errors.FileNotDecryptedError:
        return {"refusal": "encrypted"}
    except (errors.LimitReachedError, MemoryError):
        return {"refusal": "too_complex"}
    except Exception:  # pypdf meets damage with errors of any type.
        return {"refusal": "damaged"}
    if not pages or (broken_streams.buffer and not all(pages)):
        return {"refusal": "damaged"}
    if not any(pages):
        return {"refusal": "scanned"}
    text = as_markdown([page for page in pages if page], read_outline(reader))
    return {"text": text, "blank_pages": pages.count([])}


def main(kind: str, seconds: str) -> None:
    # The limit on processor time ends this process even if the server has died.
    for limit, most in ((resource.RLIMIT_AS, MEMORY_BYTES), (resource.RLIMIT_CPU, int(seconds))):
        with suppress(ValueError):
            resource.setrlimit(limit, (most, most))
    data = sys.stdin.buffer.read()
    if kind == "pdf":
        answer = read_pdf(data)
    else:
        answer = read_page(data)
    sys.stdout.buffer.write(json.dumps(answer, ensure_ascii=False).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
