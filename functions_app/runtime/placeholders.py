"""One call's stand-ins for its locked secrets. The real values never enter the sandbox."""

import secrets
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import quote, unquote_plus

from yarl import URL

from functions_app.failures import CallFailure
from functions_app.outbound.http import HttpRequest
from functions_app.outbound.locks import HMAC, Lock
from functions_app.outbound.urls import wire_url
from functions_app.runtime.outputs import Variables
from functions_app.runtime.sign_ins import KnownToken, TokenNeed
from vault.masking import Redactor, name_in
from vault.spellings import in_base64

# With a part of an echo, a function could read the secret piece by piece.
_REFUSED_HEADERS = ("host", "range")
# What may stand before a signing key: nothing, or what AWS Signature 4 puts there. With prefixes of its own
# choice, a function could use collisions of a weak hash to learn the secret's first characters.
_KEY_PREFIXES = ("", "AWS4")


@dataclass(frozen=True)
class _Locked:
    name: str
    lock: Lock
    value: str = field(repr=False)
    placeholder: str

    def refusal(self, use: str, advice: str = "") -> CallFailure:
        return CallFailure(
            "refused", f"The secret {self.name} is locked, so it cannot {use}. {advice or self.lock.usage}"
        )

    def encoding_refusal(self) -> CallFailure:
        if self.lock.place:
            return self.refusal("be encoded")
        return self.refusal(
            "be encoded", 'For Basic authentication, pass auth=("user", secret) to the request.'
        )

    def is_encoded_in(self, text: str) -> bool:
        """Says whether the text has the placeholder in hex or in base64, where `fill` cannot replace it."""
        if self.placeholder.encode().hex() in text.lower():
            return True
        spellings = in_base64(self.placeholder)
        return any(all(clue.decode() in text for clue in spelling.clues) for spelling in spellings)


class Placeholders:
    """Gives a function placeholders to work with, and swaps the real values in as a request leaves."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        # The lock of each of the agent's locked secrets.
        self.by_name = variables.locks
        # The placeholders by name. A secret gets one only when the call needs it.
        self.issued: dict[str, str] = {}
        # The access tokens that the call has sent, each with the name of its sign-in.
        self._sent: dict[KnownToken, str] = {}
        # The secrets that the function has percent-encoded, which leaves a placeholder as it is.
        self._quoted: set[str] = set()

    def issue(self, name: str) -> str:
        """Gives the placeholder of a locked secret, which is the same all through the call."""
        # Lower-case letters and digits, so that no encoding on the way into a request changes it.
        return self.issued.setdefault(name, f"locked{secrets.token_hex(16)}")

    def forbid(self, value: object, use: str) -> None:
        """Fails the call if `value` holds a placeholder. `use` ends the sentence "it cannot …"."""
        if held := self._held_in(value):
            raise held[0].refusal(use)
        self._forbid_encoded(value)

    def forbid_encoding(self, value: object) -> None:
        """Fails the call if `value` holds a placeholder, which encoding would hide from `fill`."""
        if held := self._held_in(value):
            raise held[0].encoding_refusal()

    def note_quoted(self, value: object) -> None:
        """Remembers that the placeholders in `value` stand for percent-encoded secrets."""
        self._quoted.update(secret.name for secret in self._held_in(value))

    def hmac_key(self, key: object, message: object) -> object:
        """Gives the key to sign with: the real value, if `key` is a secret that is locked to signing."""
        self.forbid(message, "be signed")
        self._forbid_encoded(key)
        held = self._held_in(key)
        if not held:
            return key
        secret = held[0]
        if secret.lock.place == HMAC:
            for prefix in _KEY_PREFIXES:
                written = prefix + secret.placeholder
                if key in (written, written.encode()):
                    return prefix + secret.value
        raise secret.refusal("be used in this key")

    def token_needs(self, request: HttpRequest) -> list[TokenNeed]:
        """Gives the sign-ins that `fill` needs tokens of. It raises as `fill` does, before any is fetched."""
        sign_ins = self._variables.sign_ins
        if sign_ins.keys().isdisjoint(dict(self.issued)):
            return []
        held = [secret for secret in self._allowed_in(request) if secret.name in sign_ins]
        return [TokenNeed(secret.name, sign_ins[secret.name].slot, secret.lock) for secret in held]

    def fill(self, request: HttpRequest, tokens: Mapping[str, KnownToken]) -> HttpRequest:
        """Puts the real values into a request. Raises CallFailure if the lock of one does not allow it."""
        held = self._allowed_in(request)
        if not held:
            return request
        for place, secret in enumerate(held):
            if secret.name in tokens:
                self._sent[tokens[secret.name]] = secret.name
                held[place] = replace(secret, value=tokens[secret.name].token.value)
        url = request.url
        for secret in held:
            url = url.replace(secret.placeholder, quote(secret.value, safe=""))
        filled = {name: _filled_header(name, value, held) for name, value in request.headers.items()}
        return replace(request, url=url, headers=filled, follow_redirects=False, https_only=True)

    def hide_text(self, text: str) -> str:
        return self._hider(text).text(text)

    def _allowed_in(self, request: HttpRequest) -> list[_Locked]:
        """Finds the secrets in a request. Raises CallFailure if the lock of one does not allow it."""
        if not self.issued:
            return []
        headers = {name: _basic_decoded(name, value) for name, value in request.headers.items()}
        text = str([request.method, request.url, request.body, headers])
        self._forbid_encoded(text)
        held = self._held_in(text)
        for secret in held:
            _require_allowed(secret, request, headers)
            if secret.name in self._quoted and secret.placeholder in str(headers):
                raise secret.refusal("be percent-encoded for a header", "Pass it as it is.")
        return held

    def _forbid_encoded(self, value: object) -> None:
        """Fails the call if `value` holds an encoded placeholder, which would be a wrong value."""
        if not self.issued:
            return
        text = str(value)
        for secret in map(self._locked, dict(self.issued)):
            if secret.is_encoded_in(text):
                raise secret.encoding_refusal()

    def _hider(self, text: str) -> Redactor:
        """Makes a redactor for just the locked secrets that the text may show, which are seldom any."""
        markers = self._variables.secrets.redactor.suspects(text)
        names = [name for name in map(name_in, markers) if name in self.by_name]
        tokens = [(value, self.issue(name)) for value, name in self._suspect_tokens(text)]
        if not names and not tokens:
            return Redactor([])
        # With those issued already, so that no placeholder in the text is taken for a part of a secret.
        locked = map(self._locked, dict.fromkeys([*names, *self.issued]))
        return Redactor([(secret.value, secret.placeholder) for secret in locked] + tokens)

    def _suspect_tokens(self, text: str) -> list[tuple[str, str]]:
        """Gives the access tokens that the text may show, each with the name of its sign-in."""
        known = dict(self._sent)
        for name, sign_in in self._variables.sign_ins.items():
            # Also one that another call sent, as a server may show its earlier requests.
            latest = sign_in.slot.latest
            if latest:
                known[latest] = name
        return [(each.token.value, name) for each, name in known.items() if each.finder.suspects(text)]

    def _held_in(self, value: object) -> list[_Locked]:
        """Finds the secrets whose placeholders are anywhere in `value`, in any letter case."""
        if not self.issued:
            return []
        text = str(value).lower()
        # A copy, since another thread may issue one meanwhile.
        issued = dict(self.issued)
        return [self._locked(name) for name, placeholder in issued.items() if placeholder in text]

    def _locked(self, name: str) -> _Locked:
        return _Locked(name, self.by_name[name], self._variables[name].value.strip(), self.issue(name))


def _require_allowed(secret: _Locked, request: HttpRequest, headers: Mapping[str, str]) -> None:
    url = wire_url(request.url)
    if secret.lock.place == HMAC:
        raise secret.refusal("be sent")
    if not secret.lock.admits(url):
        raise secret.refusal(f"go to {url.host_port_subcomponent}")
    for place, content in _closed_places(secret.lock, request, url, headers).items():
        if secret.placeholder in str(content).lower():
            raise secret.refusal(f"go into {place}")
    for name in headers:
        if name.lower() in _REFUSED_HEADERS:
            raise secret.refusal(f"go with a {name} header", "Leave that header out.")
    if not secret.value.isprintable():
        raise secret.refusal("be sent", "Its value holds a newline or a control character: enter it again.")


def _closed_places(
    lock: Lock, request: HttpRequest, url: URL, headers: Mapping[str, str]
) -> dict[str, object]:
    """Gives all of a request but the value that the lock is open for, by what a refusal calls each part."""
    url_parts = [request.method, url.raw_host, url.raw_path]
    for parameter in url.raw_query_string.split("&"):
        name, _, value = parameter.partition("=")
        if lock.takes_parameter(unquote_plus(name)):
            url_parts.append(name)
        else:
            url_parts.append(name + value)
    places: dict[str, object] = {"the body": request.body, "the URL": url_parts}
    for name, value in headers.items():
        if lock.takes_header(name):
            places[f"the header {name}"] = name
        else:
            places[f"the header {name}"] = name + value
    return places


def _basic_decoded(name: str, value: str) -> str:
    """Gives `user:password` for a header of Basic authentication, and any other header's value as it is."""
    if name.lower() != "authorization" or not value.startswith("Basic "):
        return value
    try:
        return b64decode(value.removeprefix("Basic "), validate=True).decode()
    except ValueError:
        return value


def _filled_header(name: str, value: str, held: list[_Locked]) -> str:
    text = _basic_decoded(name, value)
    was_encoded = text != value
    for secret in held:
        text = text.replace(secret.placeholder, secret.value)
    if was_encoded:
        return f"Basic {b64encode(text.encode()).decode()}"
    return text
