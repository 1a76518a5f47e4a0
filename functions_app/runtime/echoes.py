"""Takes the locked secrets out of a response, whichever way the function then has its bytes read."""

import re
from dataclasses import replace

from functions_app.outbound.charsets import decode
from functions_app.outbound.http import UNPACKED_ENCODINGS, HttpFailure, HttpRequest, HttpResponse
from functions_app.runtime.bodies import words_in
from functions_app.runtime.placeholders import Placeholders

_COMPRESSION = re.compile(r"zip|compress|deflate|zstd|lz|xz|snappy|\bbr\b")


def without_echoes(request: HttpRequest, response: HttpResponse, locked: Placeholders) -> HttpResponse:
    """Turns any real value that the server echoed into its placeholder. Raises HttpFailure if it cannot."""
    _require_unpacked(response)
    hide = locked.hide_text
    return replace(
        response,
        headers={hide(name): hide(value) for name, value in response.headers.items()},
        set_cookies=tuple(map(hide, response.set_cookies)),
        body=_hidden_body(response, request.encoding, locked),
    )


def _require_unpacked(response: HttpResponse) -> None:
    packing = response.headers.get("content-encoding", "").lower()
    if response.body and packing not in UNPACKED_ENCODINGS and _COMPRESSION.search(packing):
        raise HttpFailure(
            "refused",
            "The answer is compressed in a way that could hide a locked secret, so it was withheld. "
            "Leave out the header Accept-Encoding.",
            may_have_arrived=True,
        )


def _hidden_body(response: HttpResponse, encoding: str | None, locked: Placeholders) -> str | bytes:
    if isinstance(response.body, str):
        return locked.hide_text(response.body)
    # The bytes come first: read in a wrong character set, an echo is unrecognisable but can be recovered.
    as_is = response.body.decode(errors="surrogateescape")
    body = locked.hide_text(as_is).encode(errors="surrogateescape")
    # An echo that shows only once the bytes are read, as in UTF-16, leaves the function just that reading.
    readings = [replace(response, body=body).text]
    if encoding:
        readings.append(decode(body, "", encoding))
    if b"\0" in body:
        readings.append(words_in(body))
    for text in readings:
        if text == as_is:
            continue
        hidden = locked.hide_text(text)
        if hidden != text:
            return hidden
    return body
