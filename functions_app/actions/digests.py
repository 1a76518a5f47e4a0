"""The hash under which keys and tokens are stored."""

from hashlib import sha256


def digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()
