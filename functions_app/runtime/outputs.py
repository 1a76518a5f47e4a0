"""The one point that every output of a call passes: secrets are redacted, and the rest made storable."""

import math
import re
from collections.abc import Callable, Mapping

from functions_app.json_types import Json
from functions_app.limits import limits
from functions_app.runtime.values import VariableValue
from vault.masking import Redactor

_SURROGATE = re.compile("[\ud800-\udfff]")
# The most characters that any encoding spends on one byte of a secret.
_WIDEST_ENCODING = 12


class Outputs:
    """Redacts one call's secrets: those of its agent, and the credentials that its tool carries."""

    def __init__(
        self,
        variables: Mapping[str, VariableValue],
        credentials: Mapping[str, str] | None = None,
        placeholders: Mapping[str, str] | None = None,
    ) -> None:
        secrets = {
            name: storable(variable.value)
            for name, variable in variables.items()
            if variable.secret and variable.value
        }
        for name, value in (credentials or {}).items():
            if value:
                secrets[f"{name} credential"] = value
        self._redactor = Redactor.named(secrets, placeholders or {})
        most_bytes = max(map(byte_size, secrets.values()), default=0)
        self._longest_secret = _WIDEST_ENCODING * most_bytes

    def text(self, text: str) -> str:
        return self._redactor.text(storable(text))

    def value(self, value: object) -> Json:
        """Gives a redacted copy of any value, as valid JSON."""
        return self._redactor.value(plain_json(value, storable))

    def start_of(self, text: str, length: int) -> tuple[str, bool]:
        """Gives at most `length` redacted characters, and whether more were left out."""
        # Redacting past the cut finds a secret that the cut would split.
        window = length + self._longest_secret
        if len(text) > window:
            return self.broken_off(text[:window])[:length], True
        clean = self.text(text)
        return clean[:length], len(clean) > length

    def broken_off(self, text: str) -> str:
        """Redacts text whose rest is missing, and drops the end that could be the first half of a secret."""
        clean = self.text(text)
        return clean[: max(0, len(clean) - self._longest_secret)]


def byte_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def well_formed(text: str) -> str:
    """Replaces lone surrogates, which neither UTF-8 nor the sandbox can hold."""
    if text.isascii():
        return text
    return _SURROGATE.sub("\ufffd", text)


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
        return "[nested too deeply]"
    if isinstance(value, Mapping):
        return {mend(str(key)): plain_json(item, mend, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_json(item, mend, depth + 1) for item in value]
    return mend(str(value))
