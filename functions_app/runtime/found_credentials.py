"""Keeps the credentials that no variable holds, such as a token that a function fetched, out of its run.

They are found by the names of their fields and headers, and then masked wherever they recur.
"""

import re
from base64 import b64decode
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from functions_app.formats.credential_fields import (
    Field,
    fields_in,
    is_credential_field,
    is_credential_header,
    is_saved_token,
    may_hold_fields,
)
from functions_app.json_types import Json, JsonObject
from functions_app.limits import KB
from functions_app.outbound.http import HttpRequest, HttpResponse
from functions_app.runtime.effects import Effects
from functions_app.runtime.heavy_work import SMALL, SMALL_TEXT, off_loop
from functions_app.runtime.records import MARKER, LateRedactor, Recorded, masked_record, masked_run
from functions_app.runtime.trace import SHORT_FIELD_LENGTH
from functions_app.runtime.values import CallResult
from vault.masking import marker_for
from vault.spellings import utf8

# Its number tells it from a variable's marker, and from that of another value of the same field.
FOUND_MARKER = re.compile(r"\[redacted [\w.-]+ \d+\]")

# Past these limits, a value is masked in its own field and not sought elsewhere.
MOST_SOUGHT = 500
MOST_SOUGHT_OF_A_NAME = 100
LONGEST_SOUGHT = 8 * KB
SHORTEST_SOUGHT = 4
# The same for what is often no credential: a cookie, a user name, or a value that is just called a token.
SHORTEST_DOUBTFUL = 8
FEW_SOUGHT = 8

# What is sent when a credential is missing, or says only whether there is one.
_NO_CREDENTIAL = frozenset({"", "true", "false", "null", "none", "yes", "no", "0", "1", "bearer", "basic"})
# A cookie or a user name that is a name, a number or an email address is also data that the run is about.
_ORDINARY_VALUE = re.compile(r"[A-Z][a-z]{1,20}|\d{1,15}|[^@]+@[^@]+")
# Seeking one of these passwords would mask the names of fields.
_PARTS_OF_NAMES = frozenset({"pass", "password", "secret", "token"})
_SCHEME = re.compile(r"(?:[\w-]{1,30} +(?=\S))?")
_USUAL_SCHEME = re.compile(r"(?:(?:bearer|basic|token) +)?", re.IGNORECASE)
# Each has what comes before a cookie's value, and the value. Several Set-Cookie headers are joined by commas.
_COOKIES = {
    "cookie": re.compile(r'((?:^|;)\s*(?:[^=;]*="?)?)([^;"]*)'),
    "set-cookie": re.compile(r'((?:^|, )[^=;,\s]+="?)((?:[^;,"]|,(?! ))*)'),
}


@dataclass(frozen=True, kw_only=True)
class _MaskedResult(CallResult):
    """The result of a call that met credentials. What its client gets of it still has them."""

    finder: "CredentialFinder" = field(repr=False)
    # `as_json()` as the call ended, and the same for the log.
    unmasked: JsonObject = field(repr=False)
    masked: JsonObject


def logged_result(result: CallResult) -> JsonObject:
    """Gives the result as the run log keeps it."""
    fields = result.as_json()
    if not isinstance(result, _MaskedResult):
        return fields
    # The ledger calls this under the lock, so it masks only what merging the conversation has changed.
    changed = {name: value for name, value in fields.items() if value != result.unmasked[name]}
    return result.masked | masked_record(changed, result.finder)


class CredentialFinder:
    """Finds and masks the credentials of one call."""

    def __init__(self) -> None:
        self._fields = _FieldMask()
        self._in_long_bodies: list[Field] = []
        # With the fields masked, but not yet the other places where their values recur.
        self._run: Recorded | None = None
        self._redactor = LateRedactor([])

    def watching(self, effects: Effects, tenant: str) -> Effects:
        """Gives effects that look through long bodies as they pass, since the trace may cut them."""

        async def look_through(size: int, read: Callable[[], str | bytes]) -> None:
            if size > SHORT_FIELD_LENGTH and len(self._in_long_bodies) < MOST_SOUGHT:
                self._in_long_bodies += await off_loop(
                    tenant, lambda: _sought_in(read()), small=size <= SMALL
                )

        async def send(request: HttpRequest) -> HttpResponse:
            response = await effects.request(request)
            sent = request.body or b""
            await look_through(len(sent), lambda: sent)
            await look_through(len(response.body), lambda: response.read_for(request))
            return response

        return replace(effects, request=send)

    def look_in(self, result: CallResult) -> None:
        """Finds the credentials in a result, for `masked`."""
        run = Recorded(result.arguments, result.inputs, result.as_json(), result.trace)
        may_have_some = any(entry["kind"] == "request" or _credential_name(entry) for entry in run.trace)
        if may_have_some or may_hold_fields(vars(run)):
            self._run = self._with_masked_fields(run)

    @property
    def has_few(self) -> bool:
        """Whether preparing to seek them takes only a moment."""
        sought = self._fields.sought
        return len(sought) <= FEW_SOUGHT and sum(map(len, sought)) <= SMALL_TEXT

    def masked(self, result: CallResult) -> CallResult:
        """Masks the arguments, inputs and trace, which no client gets, and prepares `logged_result`."""
        if self._run is None or not self._fields.markers:
            return result
        self._redactor = LateRedactor(self._fields.sought.items())
        run = self._without_stumps(masked_run(self._run, self._redactor))
        result = replace(result, arguments=run.arguments, inputs=run.inputs, trace=run.trace)
        return _MaskedResult(**vars(result), finder=self, unmasked=result.as_json(), masked=dict(run.result))

    @property
    def has_any(self) -> bool:
        return bool(self._fields.markers)

    def value(self, value: Json) -> Json:
        """Masks more of the call's data, once `masked` has found its credentials."""
        return self._redactor.value(self._fields.value(value))

    def _with_masked_fields(self, run: Recorded) -> Recorded:
        # The trace first and in order, so that a token is named after the field that it arrived in.
        trace = [self._fields.entry(entry) for entry in run.trace]
        run = replace(masked_run(replace(run, trace=[]), self._fields), trace=trace)
        for each in self._in_long_bodies:
            self._fields.field(each.name, each.value)
        for name, value in run.result["conversation"]["variables"].items():
            if is_saved_token(name) and isinstance(value, str) and len(value) >= SHORTEST_DOUBTFUL:
                self._fields.field(name, value)
        return run

    def _without_stumps(self, run: Recorded) -> Recorded:
        """Masks the start of a credential that was too far into a text to be kept whole."""
        stumps = [stump for text in _cut_texts(run) if (stump := _stump(text, self._fields.sought))]
        if not stumps:
            return run
        self._redactor = LateRedactor(stumps, beside=self._redactor)
        return masked_run(run, self._redactor)


def _can_be_sought(value: str) -> bool:
    return SHORTEST_SOUGHT <= len(value) <= LONGEST_SOUGHT and value.lower() not in _PARTS_OF_NAMES


def _could_be_a_key(value: str) -> bool:
    """Judges a cookie's value or a user name."""
    return len(value) >= SHORTEST_DOUBTFUL and not _ORDINARY_VALUE.fullmatch(value)


def _credential_name(entry: Mapping[str, Json]) -> str | None:
    """Gives the word in a store entry's key that says that its text is a credential, as in "crm:token"."""
    if entry["kind"] != "store" or not isinstance(entry.get("value"), str):
        return None
    is_long = len(entry["value"]) >= SHORTEST_DOUBTFUL
    words: list[str] = re.findall(r"[\w.-]+", entry["key"])
    for word in words:
        if is_credential_field(word) or (is_long and is_saved_token(word)):
            return word
    return None


def _sought_in(body: str | bytes) -> list[Field]:
    if isinstance(body, str):
        body = utf8(body)
    fields = (each for each in fields_in(body) if _can_be_sought(each.value))
    return list(islice(fields, MOST_SOUGHT_OF_A_NAME))


def _cut_texts(run: Recorded) -> Iterator[str]:
    for entry in run.trace:
        yield from (entry[name] for name in entry.get("cut", ()) if isinstance(entry[name], str))
    error = run.result["error"]
    if error and error["message"].endswith("…"):
        yield error["message"].removesuffix("…")


def _stump(text: str, sought: Mapping[str, str]) -> tuple[str, str] | None:
    """Gives the end of the text and a value's marker, if that end starts as the value does."""
    for value, marker in sought.items():
        # Escapes can make it longer than the value.
        start = text.find(value[:SHORTEST_DOUBTFUL], -2 * len(value))
        if start >= 0:
            return text[start:].partition("[redacted ")[0], marker
    return None


class _FieldMask:
    """Puts markers into the fields and headers that carry credentials, and notes what they held."""

    def __init__(self) -> None:
        # Both by value.
        self.markers: dict[str, str] = {}
        self.sought: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def entry(self, entry: Mapping[str, Json]) -> JsonObject:
        headers = {
            part: {name: self._header(name, value) for name, value in entry[part].items()}
            for part in ("request_headers", "response_headers")
            if part in entry
        }
        if name := _credential_name(entry):
            entry = {**entry, "value": self.field(name, entry["value"])}
        return masked_record({**entry, **dict.fromkeys(headers)}, self) | headers

    def value(self, value: Json) -> Json:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, Mapping):
            return {name: self._item(name, item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        return value

    def field(self, name: str, value: str) -> str:
        """Gives what is shown in place of a field's value."""
        if name.lower() == "token" and len(value) < SHORTEST_DOUBTFUL:
            return value
        return self._credential(name, value)

    def _item(self, name: str, item: Json) -> Json:
        if isinstance(item, str | int) and is_credential_field(name):
            shown = self.field(name, str(item))
            if shown != str(item):
                return shown
        return self.value(item)

    def _text(self, text: str) -> str:
        data = utf8(text)
        pieces = []
        done = 0
        for found in fields_in(data):
            shown = self.field(found.name, found.value)
            if shown == found.value:
                continue
            if found.is_number:
                shown = f'"{shown}"'
            pieces += [data[done : found.start], utf8(shown)]
            done = found.end
        return b"".join([*pieces, data[done:]]).decode(errors="surrogatepass")

    def _header(self, name: str, value: str) -> str:
        name = name.lower()
        if name in _COOKIES:
            return _COOKIES[name].sub(self._cookie, value)
        if not is_credential_header(name):
            return self._text(value)
        schemes = _SCHEME if name.endswith("authorization") else _USUAL_SCHEME
        credential = schemes.sub("", value, count=1)
        scheme = value.removesuffix(credential)
        if scheme.strip().lower() != "basic":
            return scheme + self._credential(name, credential)
        if MARKER.search(credential):
            # A secret variable is one half of it, and the admin has left the other half plain.
            return value
        self._note_login(credential)
        return scheme + self._credential(name, credential)

    def _cookie(self, match: re.Match[str]) -> str:
        return match[1] + self._credential("cookie", match[2], seek=_could_be_a_key(match[2]))

    def _note_login(self, encoded: str) -> None:
        """Notes both halves of Basic authentication, since many APIs take their key as the user name."""
        try:
            user, _, password = b64decode(encoded).decode().partition(":")
        except ValueError:
            return
        self._credential("user", user, seek=_could_be_a_key(user))
        self._credential("password", password)

    def _credential(self, name: str, value: str, *, seek: bool = True) -> str:
        """Gives the value's marker, and with `seek` has it sought in the rest of the run if it can be."""
        if value.strip().lower() in _NO_CREDENTIAL:
            return value
        if "[redacted" in value:
            self._note_rest(name, value)
            return value
        if value not in self.markers:
            name = re.sub(r"[^\w.-]", "_", name)[-40:]
            self._counts[name] += 1
            self.markers[value] = marker_for(f"{name} {self._counts[name]}")
        has_room = len(self.sought) < MOST_SOUGHT and self._counts[name] <= MOST_SOUGHT_OF_A_NAME
        if seek and has_room and _can_be_sought(value):
            self.sought[value] = self.markers[value]
        return self.markers[value]

    def _note_rest(self, name: str, value: str) -> None:
        """Notes what is left of a credential in which a short secret happened to occur."""
        for piece in MARKER.split(value)[::2]:
            if len(piece) >= SHORTEST_DOUBTFUL and "[redacted" not in piece:
                self._credential(name, piece)
