"""The host's side of the modules in `airscript/supplied/`: what their `call(name, ...)` does.

Each piece of work here takes time in proportion to its arguments, whose size is bounded.
"""

import hashlib
import hmac
import html
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib import parse

from functions_app.airscript.sandbox.driver import longest_text, unpack
from functions_app.limits import KB, size_text
from functions_app.outbound.urls import forget_urls
from functions_app.runtime.call import Call
from functions_app.runtime.heavy_work import SMALL_TEXT, make_way, size_of
from functions_app.runtime.placeholders import Placeholders

LONGEST_URL = 256 * KB
# Python takes quadratic time to normalise a host name that has such characters.
MOST_BEYOND_ASCII = 2000
_NETLOC_PARTS = ("hostname", "port", "username", "password")
# SHAKE has no fixed size, and so no HMAC.
_SIGNING_HASHES = hashlib.algorithms_guaranteed - {"shake_128", "shake_256"}


class ModuleHost:
    """Serves the supplied modules of one call."""

    def __init__(self, call: Call, compute: Callable[..., Awaitable[Any]]) -> None:
        """`compute` does a piece of work within the call's computing time, as `HostAir._compute` does."""
        self._call = call
        self._compute = compute

    async def answer(self, name: str, *packed: object) -> Any:
        """Carries out one of WORK."""
        size = size_of(packed, most=longest_text())
        await make_way(self._call.input.tenant, size)
        return await self._compute(partial(self._work, name, packed), small=size <= SMALL_TEXT)

    def _work(self, name: str, packed: tuple[object, ...]) -> Any:
        arguments = [unpack(each) for each in packed]
        if name in _WITH_SECRETS:
            return _WITH_SECRETS[name](self._call.placeholders, *arguments)
        return _PLAIN[name](*arguments)


def _sign(placeholders: Placeholders, key: bytes, message: bytes, algorithm: str) -> bytes:
    if algorithm not in _SIGNING_HASHES:
        raise ValueError(f"hmac cannot sign with {algorithm}.")
    real_key: Any = placeholders.hmac_key(key, message)
    if isinstance(real_key, str):
        real_key = real_key.encode()
    return hmac.digest(real_key, message, algorithm)


def _compare(placeholders: Placeholders, first: Any, second: Any) -> bool:
    placeholders.forbid([first, second], "be compared")
    return hmac.compare_digest(first, second)


def _refuse_hashing(placeholders: Placeholders, found: str) -> None:
    placeholders.forbid(found, "be hashed")


def _with_url(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function of `urllib.parse`, whose arguments are flags and parts of a URL."""
    if not all(isinstance(each, str | bool) for each in arguments):
        raise TypeError("urllib.parse needs a URL as text.")
    text = "".join(each for each in arguments if isinstance(each, str))
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if len(text) > LONGEST_URL or beyond_ascii > MOST_BEYOND_ASCII:
        raise ValueError(
            f"urllib.parse takes a URL of at most {size_text(LONGEST_URL)}, "
            f"with at most {MOST_BEYOND_ASCII:,} characters that are not ASCII."
        )
    try:
        return function(*arguments)
    finally:
        forget_urls()


def _netloc_part(netloc: str, name: str) -> object:
    if name not in _NETLOC_PARTS:
        raise ValueError(f"A URL has no {name}.")
    return getattr(parse.SplitResult("", netloc, "", "", ""), name)


_URL_WORK: dict[str, Callable[..., object]] = {
    "urlsplit": lambda *arguments: tuple(parse.urlsplit(*arguments)),
    "urlparse": lambda *arguments: tuple(parse.urlparse(*arguments)),
    "urldefrag": lambda *arguments: tuple(parse.urldefrag(*arguments)),
    "urlunsplit": lambda *parts: parse.urlunsplit(parts),
    "urlunparse": lambda *parts: parse.urlunparse(parts),
    "urljoin": parse.urljoin,
    "netloc_part": _netloc_part,
}
_PLAIN: dict[str, Callable[..., object]] = {
    "html.unescape": html.unescape,
    **{f"urllib.{name}": partial(_with_url, function) for name, function in _URL_WORK.items()},
}
# These get the call's placeholders first.
_WITH_SECRETS: dict[str, Callable[..., object]] = {
    "hmac.digest": _sign,
    "hmac.compare_digest": _compare,
    "locks.hashed": _refuse_hashing,
    "locks.quoted": Placeholders.note_quoted,
}
# The names that a module may call.
WORK = frozenset([*_PLAIN, *_WITH_SECRETS])
