"""The one point that every output of a call passes: secrets are redacted, and the rest made storable."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from functions_app.json_types import Json
from functions_app.limits import limits
from functions_app.runtime.values import VariableValue
from vault.masking import Redactor, marker_for, name_in

_SURROGATE = re.compile("[\ud800-\udfff]")
# The most characters that any encoding spends on one byte of a secret.
_WIDEST_ENCODING = 12
TOO_DEEP = "[nested too deeply]"
# The name in the marker of a call's first stored secret. Further ones have a number after it.
STORED_SECRET = "stored secret"


class Secrets:
    """Secrets by name, made ready for redacting. Many calls can share them."""

    def __init__(self, *named: Mapping[str, str], beside: "Secrets | None" = None) -> None:
        """Takes mappings of name to value. Several let one name stand for several values."""
        marked = [(storable(value), marker_for(name)) for each in named for name, value in each.items()]
        # The most characters that one of them can take up in a text.
        self.longest: int = _WIDEST_ENCODING * max((byte_size(value) for value, _ in marked), default=0)
        others = None
        if beside is not None:
            self.longest = max(self.longest, beside.longest)
            others = beside.redactor
        self.redactor: Redactor = Redactor(marked, beside=others)


class Variables(Mapping[str, VariableValue]):
    """Values by name. What is worked out from their secrets is kept here alone, and so ends with them."""

    def __init__(self, values: Mapping[str, VariableValue]) -> None:
        self._values = dict(values)
        self.sign_ins = {name: each.sign_in for name, each in values.items() if each.sign_in}
        secrets = {name: each.value for name, each in values.items() if each.secret}
        for name, sign_in in self.sign_ins.items():
            secrets |= {f"{name} {part}": value for part, value in sign_in.hidden.items()}
        self.secrets = Secrets(secrets)
        self.locks = {name: each.lock for name, each in values.items() if each.lock and each.has_value}
        self._with_credentials: dict[tuple[tuple[str, str], ...], Secrets] = {(): self.secrets}

    @classmethod
    def of(cls, values: Mapping[str, VariableValue]) -> "Variables":
        """Prepares the values, unless they are prepared already."""
        if isinstance(values, Variables):
            return values
        return cls(values)

    def secrets_with(self, credentials: Mapping[str, str]) -> Secrets:
        """Gives the secrets together with the credentials that a tool carries."""
        key = tuple(credentials.items())
        if key not in self._with_credentials:
            named = {f"{name} credential": value for name, value in key}
            self._with_credentials[key] = Secrets(named, beside=self.secrets)
        return self._with_credentials[key]

    def __getitem__(self, name: str) -> VariableValue:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


class Outputs:
    """Redacts one call's secrets: those of its agent, its tool's credentials, and those of the store."""

    def __init__(
        self,
        variables: Mapping[str, VariableValue],
        credentials: Mapping[str, str] | None = None,
        placeholders: Mapping[str, str] | None = None,
    ) -> None:
        """`placeholders` are redacted too, also those that are added to it later."""
        self._secrets = Variables.of(variables).secrets_with(credentials or {})
        # The markers of the secrets that the call has stored or read back, by their values.
        self.stored: dict[str, str] = {}
        self._placeholders = {} if placeholders is None else placeholders
        # With the secrets and the number of placeholders that it knows. One value, since threads replace it.
        self._latest = (self._secrets, 0, self._secrets.redactor)

    def add_stored_secret(self, value: str, parts: Iterable[str]) -> str:
        """Redacts one more secret and these parts of it from now on, and gives their marker."""
        name = STORED_SECRET
        if self.stored:
            name += f" {len(self.stored) + 1}"
        self._secrets = Secrets(*({name: text} for text in (value, *parts)), beside=self._secrets)
        self.stored[value] = marker_for(name)
        return self.stored[value]

    def secret_in(self, value: Json) -> str | None:
        """Gives the name of a secret that redacting would take out of the value, if there is one."""
        redactor = self._redactor
        if not redactor.has_secrets:
            return None
        copy = plain_json(value, storable)
        markers = redactor.suspects(repr(copy))
        if not markers:
            return None
        redacted = redactor.value(copy)
        if redacted == copy:
            return None
        shown = str(redacted)
        return name_in(next((marker for marker in markers if marker in shown), markers[0]))

    @property
    def _longest_secret(self) -> int:
        return self._secrets.longest

    @property
    def _redactor(self) -> Redactor:
        secrets, known, redactor = self._latest
        if secrets is not self._secrets or known < len(self._placeholders):
            secrets = self._secrets
            placeholders = dict(self._placeholders)
            redactor = Redactor.named(placeholders, beside=secrets.redactor)
            self._latest = (secrets, len(placeholders), redactor)
        return redactor

    def text(self, text: str) -> str:
        return self._redactor.text(storable(text))

    def value(self, value: object) -> Json:
        """Gives a redacted copy of any value, as valid JSON."""
        copy = plain_json(value, storable)
        redactor = self._redactor
        # One look at the whole spares most values a look at each of their parts.
        if redactor.has_secrets and redactor.suspects(repr(copy)):
            return redactor.value(copy)
        return copy

    def enough_of(self, text: str, length: int) -> str:
        """Drops the part of a text that makes no difference to `start_of`."""
        return text[: length + self._longest_secret + 1]

    def start_of(self, text: str, length: int, *, is_whole: bool = True) -> tuple[str, bool]:
        """Gives at most `length` redacted characters, and whether more were left out.

        What `enough_of` has shortened is not whole, and may end within a secret that was stored since.
        """
        # Redacting past the cut finds a secret that the cut would split.
        window = length + self._longest_secret
        if len(text) > window or not is_whole:
            return self.broken_off(text[:window])[:length], True
        clean = self.text(text)
        return clean[:length], len(clean) > length

    def broken_off(self, text: str) -> str:
        """Redacts text whose rest is missing, and drops the end that could be the first half of a secret."""
        clean = self.text(text)
        return clean[: max(0, len(clean) - self._longest_secret)]


def byte_size(text: str) -> int:
    if text.isascii():
        return len(text)
    return len(text.encode(errors="replace"))


def well_formed(text: str) -> str:
    """Replaces lone surrogates, which neither UTF-8 nor the sandbox can hold."""
    if text.isascii():
        return text
    try:
        # Several times as quick as searching for one.
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def storable(text: str) -> str:
    """Replaces lone surrogates, and NUL, which PostgreSQL cannot hold."""
    return well_formed(text).replace("\0", "\ufffd")


def plain_json(value: object, mend: Callable[[str], str] = well_formed, depth: int = 0) -> Json:
    """Makes a copy that is valid JSON, with `mend` applied to all its text."""
    if isinstance(value, str):
        return mend(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth > limits().nesting:
        return TOO_DEEP
    if isinstance(value, Mapping):
        return {mend(str(key)): plain_json(item, mend, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_json(item, mend, depth + 1) for item in value]
    return mend(str(value))
