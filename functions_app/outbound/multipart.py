"""Writes a multipart/form-data body, with the same bytes as `requests` but for the boundary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

# Always the same, so that a saved test can hold a whole body. No body that holds it is sent with it.
USUAL_BOUNDARY = "a1f5c7e94b0d4c2e8f36d7b09a5e1c48"
_ESCAPES = str.maketrans({"\n": "%0A", "\r": "%0D", '"': "%22"})


@dataclass(frozen=True)
class Part:
    """A field or a file. Its headers have been checked, and its names may hold anything."""

    name: str
    content: bytes
    file_name: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)


def multipart_body(parts: Sequence[Part]) -> tuple[bytes, str]:
    """Gives the body and its content type."""
    written = [_head(part) + part.content for part in parts]
    boundary = _boundary(written)
    line = f"--{boundary}".encode()
    pieces = [piece for part in written for piece in (line, part)]
    body = b"\r\n".join([*pieces, line + b"--\r\n"])
    return body, f"multipart/form-data; boundary={boundary}"


def _head(part: Part) -> bytes:
    disposition = f'form-data; name="{part.name.translate(_ESCAPES)}"'
    if part.file_name is not None:
        disposition += f'; filename="{part.file_name.translate(_ESCAPES)}"'
    lines = [f"Content-Disposition: {disposition}"]
    lines += [f"{name}: {value}" for name, value in part.headers.items() if value]
    return "\r\n".join([*lines, "\r\n"]).encode(errors="replace")


def _boundary(written: Sequence[bytes]) -> str:
    """Chooses a boundary that is in no part, so that no content can pass for a further part."""
    if not any(USUAL_BOUNDARY.encode() in part for part in written):
        return USUAL_BOUNDARY
    # Nobody can write content that holds its own hash.
    return sha256(b"".join(written)).hexdigest()[: len(USUAL_BOUNDARY)]
