"""Where an API is and how to sign in to it, as variables."""

import re
from typing import Any

from functions_app.airscript.credentials import is_secret_name, looks_like_credential
from functions_app.formats.convert.drafts import Unconvertible, as_dict, as_list, as_text
from functions_app.formats.convert.names import Names, snake_case
from functions_app.formats.convert.openapi.references import resolve
from functions_app.formats.convert.openapi.request import Request
from functions_app.formats.convert.openapi.values import kinds_of
from functions_app.formats.convert.python_text import bracketed, literal
from functions_app.formats.schema.structure import Schema
from functions_app.formats.yaml.source import shown

_FILLER = {"api", "apis", "openapi", "swagger", "rest", "the", "specification", "documentation", "reference"}
_CREDENTIAL = re.compile(r"(?:x_)?(?:(?:(\w+)_)?api_?key|authorization|(?:access|auth|api|private)_?token)")
_ANOTHER_KEY = re.compile(r"\w+ed|new|old|next|previous|other|target")


class Access:
    """All operations of a document share these variables. `notes` says what to put in each."""

    def __init__(self, document: dict[str, Any], prefix: str) -> None:
        self.document = document
        title = as_text(as_dict(document.get("info")).get("title"))
        self.prefix = snake_case(prefix)[:40] or _prefix_from(title)
        self._own_words = set(snake_case(f"{self.prefix} {title} {title.lower()}").split("_"))
        self.notes: list[str] = []
        self._schemes = as_dict(as_dict(document.get("components")).get("securitySchemes"))
        self._names = Names()
        self._variables: dict[tuple[str, ...], str] = {}

    def add_base_url(self, request: Request, servers: Any) -> None:
        address = _address(servers) or _address(self.document.get("servers"))
        is_whole = re.fullmatch(r"https?://[^\s/{}@?#]+[^\s{}?#]*", address) and not looks_like_credential(
            address
        )
        if is_whole:
            meaning = f"the base URL. Left empty, it is {address}"
        else:
            ending = f", ending in {shown(address)}" if address.startswith("/") else ""
            meaning = f"the base URL{ending}. The document gives no whole address."
        name = self._variable(("server", address), "url", meaning)
        values = [name, literal(address)] if is_whole else [name]
        request.base_url = bracketed("base_url = air.get_config(", values, ').rstrip("/")')

    def add_credentials(self, request: Request, operation: dict[str, Any]) -> None:
        """Of several ways to sign in, the first that a function can follow."""
        ways = [as_dict(way) for way in as_list(operation.get("security", self.document.get("security")))]
        reasons = []
        for way in filter(None, ways):
            try:
                schemes = {name: self._scheme(name) for name in way}
            except Unconvertible as reason:
                reasons.append(reason)
                continue
            for name, scheme in schemes.items():
                self._add_scheme(request, name, scheme, optional=not all(ways))
            return
        if reasons and all(ways):
            raise reasons[0]

    def is_credential(self, place: str, name: str, schema: Schema) -> bool:
        """Whether a plain parameter or field signs the caller in, as `revoked_api_key` does not."""
        declared = map(as_dict, self._schemes.values())
        if any(
            (each.get("in"), as_text(each.get("name")).lower()) == (place, name.lower()) for each in declared
        ):
            return True
        named = _CREDENTIAL.fullmatch(snake_case(name))
        if not named or not kinds_of(schema) <= {"string", "any"}:
            return False
        qualifiers = named[1].split("_") if named[1] else []
        if place in ("header", "cookie"):
            # Vendors put any short form of their name here: DD-API-KEY.
            return not any(map(_ANOTHER_KEY.fullmatch, set(qualifiers) - self._own_words))
        # In a body, "authorization" is mostly a payment's.
        return self._own_words.issuperset(qualifiers) and (place, named[0]) != ("body", "authorization")

    def fill(self, request: Request, place: str, name: str, *, required: bool) -> str:
        """Reads a credential from a variable: the model must not know it."""
        request.notes.append(f"The {place} value {shown(name)} comes from a variable, not from the model.")
        return self._key(request, place, name, optional=not required)

    def _scheme(self, name: str) -> dict[str, Any]:
        if name not in self._schemes:
            raise Unconvertible(f"It signs in by {shown(name)}, which the document does not describe.")
        scheme = resolve(self.document, self._schemes[name])
        kind = as_text(scheme.get("scheme" if scheme.get("type") == "http" else "type")).lower()
        is_key = kind == "apikey" and scheme.get("in") in ("header", "query", "cookie")
        if not (
            kind in ("basic", "bearer", "oauth2", "openidconnect") or (is_key and as_text(scheme.get("name")))
        ):
            raise Unconvertible(f"It signs in by {shown(kind or name)}, which a function cannot do.")
        return {**scheme, "type": kind}

    def _add_scheme(self, request: Request, name: str, scheme: dict[str, Any], *, optional: bool) -> None:
        if scheme["type"] == "apikey":
            place, field = scheme["in"], as_text(scheme["name"])
            request.put(place, field, self._key(request, place, field, optional=optional))
        elif ("header", "authorization") not in request.filled:
            request.filled.add(("header", "authorization"))
            if scheme["type"] == "basic":
                self._add_basic(request, name, optional=optional)
            else:
                self._add_bearer(request, name, scheme["type"], optional=optional)

    def _key(self, request: Request, place: str, name: str, *, optional: bool) -> str:
        ending = snake_case(name).removeprefix("x_").removeprefix(f"{self.prefix}_")[:40]
        ending = ending if is_secret_name(ending) else f"{ending}_key".lstrip("_")
        meaning = f"the whole value of the {place} field {shown(name)}."
        variable = self._variable((place, name.lower()), ending, meaning)
        request.filled.add((place, name.lower()))
        return f'air.get_config({variable}, "") or None' if optional else f"air.get_config({variable})"

    def _add_bearer(self, request: Request, name: str, kind: str, *, optional: bool) -> None:
        meaning = "a bearer token." if kind == "bearer" else "an OAuth access token. Nothing here renews it."
        variable = self._variable(("bearer", name), "token", meaning)
        if optional:
            token = request.locals.claim("token")
            request.setup.append(f'{token} = air.get_config({variable}, "")')
            request.put("header", "Authorization", f'"Bearer " + {token} if {token} else None')
        else:
            request.put("header", "Authorization", f'"Bearer " + air.get_config({variable})')

    def _add_basic(self, request: Request, name: str, *, optional: bool) -> None:
        # Many APIs take their key as the user name, and a key must be kept as a secret.
        is_key = snake_case(name).endswith("key")
        user = self._variable(
            ("user", name), "api_key" if is_key else "username", "the user name for HTTP Basic."
        )
        password = self._variable(
            ("password", name), "password", "the password for HTTP Basic, if there is one."
        )
        reads = [
            f'air.get_config({user}, "")' if optional else f"air.get_config({user})",
            f'air.get_config({password}, "")' if optional or is_key else f'air.get_config({password}) or ""',
        ]
        request.setup += bracketed("auth = (", reads, ")")
        request.keywords.append("auth=auth if auth[0] else None" if optional else "auth=auth")

    def _variable(self, purpose: tuple[str, ...], ending: str, meaning: str) -> str:
        if purpose not in self._variables:
            self._variables[purpose] = name = self._names.claim(f"{self.prefix}_{ending}")
            self.notes.append(f"The variable {name} is {meaning}")
        return literal(self._variables[purpose])


def _prefix_from(title: str) -> str:
    words = snake_case(title.lower()).split("_")
    telling = [word for word in words if word and word not in _FILLER and not re.fullmatch(r"v?\d+", word)]
    return "_".join(telling[:3])[:40] or "api"


def _address(servers: Any) -> str:
    server = as_dict(next(iter(as_list(servers)), None))
    variables = as_dict(server.get("variables"))

    def filled(match: re.Match[str]) -> str:
        return str(as_dict(variables.get(match[1])).get("default", match[0]))

    return re.sub(r"\{([^{}]*)\}", filled, as_text(server.get("url"))).rstrip("/")
