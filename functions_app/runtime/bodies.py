"""Shows bytes as text, for the timeline and for saved tests. What is not text gets its size and hash."""

import re
from base64 import b64encode
from hashlib import sha256

from functions_app.formats.credential_fields import fields_in
from functions_app.json_types import JsonObject
from functions_app.limits import KB
from functions_app.runtime.outputs import Outputs

# A binary response up to this size is kept, so that its run can become a test.
LONGEST_KEPT = 64 * KB
_MOST_PARTS_SHOWN = 1000
_BOUNDARY_LINE = re.compile(rb"--[^\r\n]{1,70}(?=\r\n)")


def readable(content: str | bytes) -> str:
    """Gives text as it is, and a short description of anything else."""
    if isinstance(content, str):
        return content
    text = _as_text(content)
    if text is None:
        return f"[{len(content):,} bytes of binary data, SHA-256 {sha256(content).hexdigest()[:16]}]"
    return text


def readable_request(body: bytes) -> str:
    """Does `readable`, and for a multipart body part by part, so that its fields show beside its files."""
    boundary = _BOUNDARY_LINE.match(body)
    if boundary is None:
        return readable(body)
    parts = body.split(b"\r\n" + boundary[0], _MOST_PARTS_SHOWN)
    return f"\r\n{boundary[0].decode(errors='replace')}".join(map(_readable_part, parts))


def response_fields(body: str | bytes, outputs: Outputs) -> JsonObject:
    """Gives a timeline entry's fields for a response's body."""
    if isinstance(body, str) or _as_text(body) is not None:
        return {"response_body": readable(body)}
    kept = None
    if len(body) <= LONGEST_KEPT and not _shows_a_credential(body, outputs):
        kept = b64encode(body).decode()
    return {"response_body": readable(body), "response_base64": kept}


def words_in(content: bytes) -> str:
    """Gives what can be read in any bytes. Without its NULs, UTF-16 reads like ASCII."""
    return content.replace(b"\0", b"").decode(errors="replace")


def _as_text(content: bytes) -> str | None:
    if b"\0" in content:
        return None
    try:
        return content.decode()
    except UnicodeDecodeError:
        return None


def _readable_part(part: bytes) -> str:
    head, gap, content = part.partition(b"\r\n\r\n")
    return readable(head + gap) + readable(content)


def _shows_a_credential(body: bytes, outputs: Outputs) -> bool:
    """Looks for what would be masked in text. In base64 it could not be, or not without breaking that."""
    words = words_in(body)
    return outputs.text(words) != words or any(fields_in(words.encode()))
