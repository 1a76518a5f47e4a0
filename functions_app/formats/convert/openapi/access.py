"""How a request signs in to an API: by the document's security schemes, or by a key among its values."""

import re
from collections import Counter
from contextlib import suppress

from functions_app.formats.convert.drafts import Unconvertible, as_dict, as_list, as_text
from functions_app.formats.convert.names import snake_case
from functions_app.formats.convert.openapi.credentials import Credentials
from functions_app.formats.convert.openapi.oauth import prefill_from
from functions_app.formats.convert.openapi.outline import operations_of
from functions_app.formats.convert.openapi.references import resolve
from functions_app.formats.convert.openapi.request import Request
from functions_app.formats.convert.openapi.servers import main_server
from functions_app.formats.convert.openapi.values import kinds_of
from functions_app.formats.convert.openapi.variables import Variables
from functions_app.formats.convert.python_text import bracketed
from functions_app.formats.oauth.marks import write_mark
from functions_app.formats.schema.structure import Schema
from functions_app.formats.yaml.source import shown
from functions_app.json_types import Json, JsonObject

# How a Basic scheme's description shows that the key which it mentions is not the user name.
_KEY_IS_PASSWORD = re.compile(
    r"(key|token)\W+(as|for|in|is) (the |your |a )?password|password[^.,]{0,30}(key|token)|e-?mail"
)
# The security schemes that a request uses together, by name.
_Way = dict[str, JsonObject]


class Access:
    """A document's operations, with the server, the variables and the ways to sign in that they share."""

    def __init__(self, document: JsonObject, prefix: str) -> None:
        self.document = document
        title = as_text(as_dict(document.get("info")).get("title"))
        self.operations, self.unread_paths = operations_of(document)
        self.variables = Variables(title, prefix)
        self.server = main_server(document, self.operations)
        self._credentials = Credentials(document, self.operations, f"{self.variables.prefix} {title}")
        self._schemes = as_dict(as_dict(document.get("components")).get("securitySchemes"))
        self._name_variables()

    def _name_variables(self) -> None:
        """Gives the plain names to the document's own scheme, or else to the one that most operations use."""
        used: _Way = {}
        counts: Counter[str] = Counter()
        for operation in self.operations:
            with suppress(Unconvertible):
                way = self._best_way(self._security(operation.details))
                used |= way
                counts.update(way.keys())
        own = {name for way in self._security({}) for name in way}
        names = [name for name in self._schemes if name in used]
        for name in sorted(names, key=lambda name: (name not in own, -counts[name])):
            self._add_scheme(Request(""), name, used[name], optional=False)
        # The report tells only of those that a function goes on to read.
        self.variables.notes.clear()

    def add_credentials(self, request: Request, operation: JsonObject) -> None:
        """Signs the request in, by the best of the operation's ways that a function can follow."""
        security = self._security(operation)
        for name, scheme in self._best_way(security).items():
            request.is_signed_in = True
            self._add_scheme(request, name, scheme, optional={} in security)

    def _security(self, operation: JsonObject) -> list[JsonObject]:
        """Lists an operation's ways to sign in. An empty one says that it also works without."""
        return list(map(as_dict, as_list(operation.get("security", self.document.get("security")))))

    def _best_way(self, security: list[JsonObject]) -> _Way:
        """Chooses the first usable way, except that Basic gives way to a bearer token."""
        ways = []
        reasons = []
        for way in filter(None, security):
            try:
                ways.append({name: self._scheme(name, scopes) for name, scopes in way.items()})
            except Unconvertible as reason:
                reasons.append(reason)
        if reasons and not ways and {} not in security:
            raise reasons[0]
        if not ways:
            return {}
        with_bearer = [way for way in ways if _has(way, "bearer")]
        if with_bearer and _has(ways[0], "basic"):
            return {name: scheme for name, scheme in with_bearer[0].items() if scheme["type"] != "basic"}
        return ways[0]

    def credential(
        self, request: Request, place: str, name: str, schema: Schema, *, required: bool
    ) -> str | None:
        """Writes the expression for a parameter or field that signs the caller in, as the model must not.

        Gives None for any other value, and "" for one that only repeats what the request already sends.
        """
        is_declared = self._is_declared_key(place, name)
        if not is_declared and not kinds_of(schema) <= {"string", "any"}:
            return None
        if place == "path" and request.is_signed_in:
            return None
        same_key = None
        if self._credentials.repeats_sign_in(request, name, schema):
            same_key = request.keys[self._credentials.bare(name)]
            # A second copy is left out where possible, since a locked secret may go into one place only.
            if not (same_key and required):
                request.notes.append(f"Left out the {place} value {shown(name)}, as it already signs in.")
                return ""
        elif not is_declared and not self._credentials.is_own(
            request, place, name, schema, required=required
        ):
            return None
        request.notes.append(f"The {place} value {shown(name)} comes from a variable, not from the model.")
        return same_key or self._key(request, place, name, optional=not required)

    def _is_declared_key(self, place: str, name: str) -> bool:
        for scheme in map(as_dict, self._schemes.values()):
            if scheme.get("in") == place and as_text(scheme.get("name")).lower() == name.lower():
                return True
        return False

    def _scheme(self, name: str, scopes: Json) -> JsonObject:
        """Gives a security scheme with its kind, such as "bearer", as its `type`, or raises Unconvertible."""
        if name not in self._schemes:
            raise Unconvertible(f"It signs in by {shown(name)}, which the document does not describe.")
        scheme = resolve(self.document, self._schemes[name])
        kind = as_text(scheme.get("type")).lower()
        if scheme.get("type") == "http":
            kind = as_text(scheme.get("scheme")).lower()
        if kind == "apikey":
            has_name = bool(as_text(scheme.get("name")))
            is_usable = has_name and scheme.get("in") in ("header", "query", "cookie")
        else:
            is_usable = kind in ("basic", "bearer", "oauth2", "openidconnect")
        if not is_usable:
            raise Unconvertible(f"It signs in by {shown(kind or name)}, which a function cannot do.")
        return {**scheme, "type": kind, "scopes": scopes}

    def _add_scheme(self, request: Request, name: str, scheme: JsonObject, *, optional: bool) -> None:
        if scheme["type"] == "apikey":
            field = as_text(scheme["name"])
            if (scheme["in"], field.lower()) not in request.filled:
                key = self._key(request, scheme["in"], field, optional=optional)
                request.put(scheme["in"], field, key)
                request.keys[self._credentials.bare(field)] = key
        elif ("header", "authorization") not in request.filled:
            request.filled.add(("header", "authorization"))
            if scheme["type"] == "basic":
                self._add_basic(request, name, scheme, optional=optional)
            else:
                self._add_bearer(request, self._token_variable(request, name, scheme), optional=optional)

    def _key(self, request: Request, place: str, name: str, *, optional: bool) -> str:
        """Writes the expression that reads an API key from its variable."""
        meaning = f"the whole value of the {place} field {shown(name)}."
        variable = self.variables.name((place, name.lower()), self.variables.key_ending(name), meaning)
        request.filled.add((place, name.lower()))
        if optional:
            return f'air.get_config("{variable}", "") or None'
        return f'air.get_config("{variable}")'

    def _token_variable(self, request: Request, name: str, scheme: JsonObject) -> str:
        """Gives the name of a token's variable, and marks the code with how that signs in."""
        purpose = ("bearer", name)
        if scheme["type"] == "bearer":
            return self.variables.name(purpose, "token", "a bearer token.")
        prefill = prefill_from(scheme, request.server)
        if prefill is None:
            meaning = "an OAuth access token. To have it renewed, set up its sign-in from the API's own docs."
            return self.variables.name(purpose, "token", meaning)
        meaning = "an OAuth access token. Set up its sign-in under Variables, where the form comes filled in."
        variable = self.variables.name(purpose, "token", meaning)
        request.mark = write_mark(variable, prefill)
        return variable

    def _add_bearer(self, request: Request, variable: str, *, optional: bool) -> None:
        request.keys.setdefault("token", "")
        if optional:
            token = request.locals.claim("token")
            request.setup.append(f'{token} = air.get_config("{variable}", "")')
            request.put("header", "Authorization", f'"Bearer " + {token} if {token} else None')
        else:
            request.put("header", "Authorization", f'"Bearer " + air.get_config("{variable}")')

    def _add_basic(self, request: Request, name: str, scheme: JsonObject, *, optional: bool) -> None:
        is_key = _takes_key_as_user(name, scheme)
        if is_key:
            key = self.variables.name(
                ("key", name), "api_key", "the key, which goes as HTTP Basic's user name."
            )
            read_user = f'air.get_config("{key}", "")' if optional else f'air.get_config("{key}")'
        else:
            read_user = self._user_or_key(name)
        meaning = "the password for HTTP Basic, if there is one."
        password = self.variables.name(("password", name), "password", meaning)
        read_password = f'air.get_config("{password}") or ""'
        if optional or is_key:
            read_password = f'air.get_config("{password}", "")'
        request.setup += bracketed("auth = (", [read_user, read_password], ")")
        request.keywords.append("auth=auth if auth[0] else None" if optional else "auth=auth")

    def _user_or_key(self, name: str) -> str:
        """Writes a user name that may be a key, as many APIs have it without their document saying so."""
        meaning = (
            "a secret, for an API that takes its key as HTTP Basic's user name. Otherwise leave it empty."
        )
        key = self.variables.name(("key", name), "key_as_username", meaning)
        meaning = f"the user name for HTTP Basic. Every member can read it, so a key belongs in {key}."
        user = self.variables.name(("user", name), "username", meaning)
        return f'air.get_config("{key}", "") or air.get_config("{user}", None)'


def _has(way: _Way, kind: str) -> bool:
    return any(scheme["type"] == kind for scheme in way.values())


def _takes_key_as_user(name: str, scheme: JsonObject) -> bool:
    if snake_case(name).endswith("key"):
        return True
    description = as_text(scheme.get("description")).lower()
    mentions_key = "key" in description or "token" in description
    return mentions_key and not _KEY_IS_PASSWORD.search(description)
