"""The one point that every output of a call passes: secrets are redacted, and the rest made storable."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from functions_app.limits import limits
from functions_app.runtime.values import VariableValue
from vault.masking import Redactor

_SURROGATE = re.compile("[\ud800-\udfff]")
# The most characters that any encoding spends on one byte of a secret.
_WIDEST_ENCODING = 12


class Outputs:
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
        secrets |= {f"{name} credential": value for name, value in (credentials or {}).items() if value}
        self._redactor = Redactor.named(secrets, placeholders or {})
        self._longest_secret = _WIDEST_ENCODING * max(map(byte_size, secrets.values()), default=0)

    def text(self, text: str) -> str:
        return self._redactor.text(storable(text))

    def value(self, value: Any) -> Any:
        return self._redactor.value(plain_json(value, storable))

    def start_of(self, text: str, length: int) -> tuple[str, bool]:
        """At most `length` characters, and whether more were left out. No secret is cut in two."""
        window = length + self._longest_secret
        clean = self.text(text) if len(text) <= window else self.broken_off(text[:window])
        return clean[:length], len(text) > window or len(clean) > length

    def broken_off(self, text: str) -> str:
        """Text whose rest is missing, less the end that could be the first half of a secret."""
        clean = self.text(text)
        return clean[: max(0, len(clean) - self._longest_secret)]


def byte_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def well_formed(text: str) -> str:
    """Without lone surrogates, which neither UTF-8 nor the sandbox can hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def storable(text: str) -> str:
    return well_formed(text).replace("\0", "\ufffd")


def plain_json(value: Any, mend: Callable[[str], str] = well_formed, depth: int = 0) -> Any:
    """A copy that is valid JSON, with `mend` applied to all its text."""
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
