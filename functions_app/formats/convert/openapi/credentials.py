"""Tells the caller's own credential from a value that only has such a name, as a member's token has.

A document often lists its key as a plain parameter or field. The model must not be asked for that, and
must be asked for whatever differs from call to call.
"""

import re
from collections import Counter

from functions_app.formats.convert.drafts import as_text
from functions_app.formats.convert.names import snake_case
from functions_app.formats.convert.openapi.outline import Operation, field_names
from functions_app.formats.convert.openapi.request import Request
from functions_app.formats.credential_fields import is_credential_header
from functions_app.formats.schema.structure import Schema
from functions_app.json_types import JsonObject

# These are matched against a name in snake case, without the words of the API's own name.
_KEY = re.compile(r"api_?(key|token|secret)|client_secret")
_TOKEN = re.compile(r"(access|auth|private)_?token")
_VAGUE = re.compile(r"key|token|secret|app_?id")
# Vendors put any short form of their name into a header's: DD-API-KEY.
_SURE_HEADER = re.compile(r"(\w+_)?api_?key|authorization|(access|auth|api|private)_?token")
# A word that shows a key to be the request's subject, and not the caller's own: X-Revoked-Api-Key.
_ANOTHER_KEY = re.compile(r"\w+ed|new|old|next|previous|other|target")
_PER_CALL = re.compile(r"user|member|customer|device|lock|[cx]srf|captcha")
_DESCRIBED_AS_OWN = re.compile(r"(an? |the |your )?(\w+ )?(api|authentication) \W?(key|token|secret)", re.I)


class Credentials:
    """Judges the parameters and body fields of one document."""

    def __init__(self, document: JsonObject, operations: list[Operation], api_name: str) -> None:
        # A title such as GitHub gives git, hub and github.
        self._own_words = set(snake_case(f"{api_name} {api_name.lower()}").split("_"))
        self._own_words -= {"api", "access", "auth", "private", "client", "key", "token", "secret"}
        counts = Counter(name for operation in operations for name in field_names(document, operation))
        self._in_most_operations = {name for name, count in counts.items() if count * 2 > len(operations)}
        self._has_one_operation = len(operations) == 1
        usual = map(self.bare, self._in_most_operations)
        self._has_usual_key = any(_KEY.fullmatch(name) or name == "authorization" for name in usual)

    def bare(self, name: str) -> str:
        """Gives a name in snake case without the API's own name: client_id for X-Shop-Client-Id."""
        words = snake_case(name).removeprefix("x_").split("_")
        while len(words) > 1 and words[0] in self._own_words:
            words.pop(0)
        return "_".join(words)

    def repeats_sign_in(self, request: Request, name: str, schema: Schema) -> bool:
        """Says whether a value is one more place for a key or token that a security scheme sends."""
        bare = self.bare(name)
        if bare not in request.keys or name not in self._in_most_operations:
            return False
        if _VAGUE.fullmatch(bare) or _TOKEN.fullmatch(bare):
            return _is_described_as_own(schema)
        return True

    def is_own(self, request: Request, place: str, name: str, schema: Schema, *, required: bool) -> bool:
        """Says whether a value of a request signs the caller in."""
        bare = self.bare(name)
        is_usual = name in self._in_most_operations
        is_signed_in = request.is_signed_in
        if place == "body" and is_signed_in and self._has_one_operation:
            # One operation cannot show that a field goes with every request.
            is_usual = False
        is_key = bool(_KEY.fullmatch(bare))
        is_token = bool(_TOKEN.fullmatch(bare))
        if _VAGUE.fullmatch(bare) and _is_described_as_own(schema):
            return is_usual or (not is_signed_in and place != "path")
        if place in ("header", "cookie"):
            return _is_own_header(bare, is_needed=is_usual or not is_signed_in)
        if place == "path":
            return (is_key or is_token) and is_usual
        if place == "query" and bare in ("api_key", "apikey", "api_token", "authorization"):
            return True
        if is_key:
            is_yours = as_text(schema.get("description")).lower().startswith("your ")
            return is_usual or is_yours or not is_signed_in
        if place == "body":
            return is_token and is_usual and not is_signed_in and not self._has_usual_key
        # In a query, an optional token is another way to sign in. A second one that is required is not.
        is_second_token = required and "token" in request.keys
        return is_token and not is_second_token


def _is_described_as_own(schema: Schema) -> bool:
    return _DESCRIBED_AS_OWN.match(as_text(schema.get("description"))) is not None


def _is_own_header(name: str, *, is_needed: bool) -> bool:
    if any(map(_ANOTHER_KEY.fullmatch, name.split("_"))):
        return False
    if _SURE_HEADER.fullmatch(name):
        return True
    return is_needed and is_credential_header(name.replace("_", "-")) and not _PER_CALL.search(name)
