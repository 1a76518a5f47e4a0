"""Reading a request's headers as text."""


def as_utf8(header: str) -> str:
    """Reads a header's value as UTF-8, so that an id names the same conversation there and in JSON."""
    return header.encode("latin-1").decode(errors="replace")
