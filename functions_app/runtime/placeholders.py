"""One call's stand-ins for its locked secrets. The real values never enter the sandbox."""

import secrets
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import quote, unquote_plus

from functions_app.failures import CallFailure
from functions_app.outbound.http import HttpRequest, HttpResponse
from functions_app.outbound.locks import HMAC, Lock
from functions_app.outbound.urls import wire_url
from functions_app.runtime.values import VariableValue
from vault.masking import Redactor

# With a part of an echo, a function could read the secret piece by piece.
_REFUSED_HEADERS = ("host", "range")


@dataclass(frozen=True)
class _Locked:
    name: str
    lock: Lock
    value: str = field(repr=False)
    # Lower-case letters and digits, so that no encoding on the way into a request changes it.
    placeholder: str = field(default_factory=lambda: f"locked{secrets.token_hex(16)}")

    def refusal(self, use: str, advice: str = "") -> CallFailure:
        return CallFailure(
            "refused", f"The secret {self.name} is locked, so it cannot {use}. {advice or self.lock.usage}"
        )


class Placeholders:
    def __init__(self, variables: Mapping[str, VariableValue]) -> None:
        self._locked = [
            _Locked(name, each.lock, each.value.strip())
            for name, each in variables.items()
            if each.lock and each.value
        ]
        self.by_name = {each.name: each.placeholder for each in self._locked}

    def forbid(self, value: object, use: str) -> None:
        for each in self._held_in(value):
            raise each.refusal(use)

    def forbid_encoding(self, value: object) -> None:
        for each in self._held_in(value):
            advice = 'For Basic authentication, pass auth=("user", secret) to the request.'
            raise each.refusal("be encoded", "" if each.lock.place else advice)

    def hmac_key(self, key: object, message: object) -> object:
        self.forbid(message, "be signed")
        for each in self._held_in(key):
            if each.lock.place != HMAC or key not in (each.placeholder, each.placeholder.encode()):
                raise each.refusal("be used in this key")
            return each.value
        return key

    def fill(self, request: HttpRequest) -> HttpRequest:
        """With the real values, if the lock of each allows it. Raises CallFailure otherwise."""
        if not self._locked:
            return request
        headers = {name: _basic_opened(name, value) for name, value in request.headers.items()}
        for each in (held := self._held_in([request.method, request.url, request.body, headers])):
            _require_allowed(each, request, headers)
        if not held:
            return request
        url = request.url
        for each in held:
            url = url.replace(each.placeholder, quote(each.value, safe=""))
        filled = {name: _filled(name, value, held) for name, value in request.headers.items()}
        return replace(request, url=url, headers=filled, follow_redirects=False, https_only=True)

    def hide(self, response: HttpResponse) -> HttpResponse:
        return HttpResponse(
            response.status, self._hider.value(response.headers), self.hide_text(response.text)
        )

    def hide_text(self, text: str) -> str:
        return self._hider.text(text)

    @cached_property
    def _hider(self) -> Redactor:
        return Redactor([(each.value, each.placeholder) for each in self._locked])

    def _held_in(self, value: object) -> list[_Locked]:
        text = str(value).lower() if self._locked else ""
        return [each for each in self._locked if each.placeholder in text]


def _require_allowed(secret: _Locked, request: HttpRequest, headers: Mapping[str, str]) -> None:
    lock, url = secret.lock, wire_url(request.url)
    if lock.place == HMAC:
        raise secret.refusal("be sent")
    if not lock.admits(url):
        raise secret.refusal(f"go to {url.host_port_subcomponent}")
    fields = (field.partition("=") for field in url.raw_query_string.split("&"))
    elsewhere = {
        "the body": request.body,
        "the URL": [request.method, url.raw_host, url.raw_path]
        + [name + ("" if lock.takes_parameter(unquote_plus(name)) else value) for name, _, value in fields],
        **{
            f"the header {name}": name + ("" if lock.takes_header(name) else text)
            for name, text in headers.items()
        },
    }
    for place, content in elsewhere.items():
        if secret.placeholder in str(content).lower():
            raise secret.refusal(f"go into {place}")
    if header := next((name for name in headers if name.lower() in _REFUSED_HEADERS), None):
        raise secret.refusal(f"go with a {header} header", "Leave that header out.")
    if not secret.value.isprintable():
        raise secret.refusal("be sent", "Its value holds a newline or a control character: enter it again.")


def _basic_opened(name: str, value: str) -> str:
    if name.lower() == "authorization" and value.startswith("Basic "):
        try:
            return b64decode(value.removeprefix("Basic "), validate=True).decode()
        except ValueError:
            pass
    return value


def _filled(name: str, value: str, held: list[_Locked]) -> str:
    text = opened = _basic_opened(name, value)
    for each in held:
        text = text.replace(each.placeholder, each.value)
    return text if opened == value else f"Basic {b64encode(text.encode()).decode()}"
