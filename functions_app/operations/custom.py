"""`type: custom`: sends a call's arguments in one HTTP request, and replies with the response's body."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from functions_app.airscript.credentials import is_secret_name, looks_like_credential
from functions_app.airscript.scanner import VariableUse
from functions_app.integrations import Account
from functions_app.json_types import Json
from functions_app.operations.execution import Execution, OperationCall
from functions_app.operations.url_paths import fill_path, names_in_path

QUERY_METHODS = ("GET", "DELETE")
# Without a reply, the model would not get a turn in which to tell the caller.
EMPTY_ANSWER = "It was done. The server's answer was empty."

_SIGN_IN_HEADER = re.compile(r"authorization|\bauth\b|authentication|cookie|signature", re.IGNORECASE)


@dataclass(frozen=True)
class Auth:
    """How a request signs in: with a variable's value, in one header or one query parameter."""

    variable: str
    place: Literal["header", "query"]
    # Of the header or the parameter.
    name: str
    prefix: str

    @property
    def is_authorization(self) -> bool:
        return self.place == "header" and self.name.lower() == "authorization"

    @property
    def lock_place(self) -> str:
        """The place that a lock on the variable must have, in the form of `Lock.place`."""
        if self.is_authorization:
            return ""
        return f"{self.place}:{self.name}"


@dataclass(frozen=True)
class Custom(Execution):
    url: str
    method: str
    headers: Mapping[str, str]
    timeout_ms: int
    auth: Auth | None = None

    async def run(self, call: OperationCall) -> str:
        fields = {**call.arguments, "call_sid": call.call_sid}
        in_path = {name: _path_text(fields.pop(name)) for name in names_in_path(self.url, call.arguments)}
        url = fill_path(self.url, in_path)
        headers = dict(self.headers)
        query = {}
        body = None
        if self.method in QUERY_METHODS:
            query = {name: _query_text(value) for name, value in fields.items()}
        else:
            body = fields
        if self.auth:
            key = self.auth.prefix + call.require_variable(self.auth.variable)
            if self.auth.place == "header":
                headers[self.auth.name] = key
            else:
                query[self.auth.name] = key
        answer = await call.fetch_text(
            self.method,
            url,
            headers=headers,
            params=query,
            json=body,
            timeout=self.timeout_ms / 1000,
            follow_redirects=False,
            https_only=True,
        )
        if not answer.strip():
            return EMPTY_ANSWER
        return answer

    def variables(self) -> list[VariableUse]:
        if self.auth is None:
            return []
        return [VariableUse(self.auth.variable, secret=True, required=True)]

    def credentials(self, accounts: Sequence[Account]) -> dict[str, str]:
        # Of `Bearer abc`, the part that a server might echo on its own.
        return {
            name: value.split(maxsplit=1)[-1]
            for name, value in self.headers.items()
            if value.strip() and is_credential_header(name, value)
        }


def is_credential_header(name: str, value: str) -> bool:
    """Says whether the header gets a warning, and so is to be hidden in traces."""
    if value.strip() and is_sign_in_header(name):
        return True
    return looks_like_credential(value)


def is_sign_in_header(header: str) -> bool:
    if _SIGN_IN_HEADER.search(header):
        return True
    return is_secret_name(header) and "idempotency" not in header.lower()


def _path_text(value: Json) -> str:
    if value is None:
        return ""
    return _query_text(value)


def _query_text(value: Json) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
