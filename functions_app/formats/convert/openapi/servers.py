"""Where an operation's request goes: to the document's server, or to one of its own."""

import re
from collections import Counter
from collections.abc import Collection
from hashlib import sha256

from functions_app.airscript.credentials import looks_like_credential, names_a_credential
from functions_app.formats.convert.drafts import as_dict, as_list, as_text
from functions_app.formats.convert.names import snake_case
from functions_app.formats.convert.openapi.outline import Operation
from functions_app.formats.convert.openapi.path import PLACEHOLDER
from functions_app.formats.convert.openapi.request import Request
from functions_app.formats.convert.openapi.variables import Variables
from functions_app.formats.convert.python_text import bracketed, literal, whole
from functions_app.formats.yaml.source import shown
from functions_app.json_types import Json, JsonObject

_WHOLE_ADDRESS = re.compile(r"https?://[^\s/{}?#]+[^\s{}?#]*")
_LOGIN = re.compile(r"://[^/]*@")
_LONGEST_ENDING = 40


def main_server(document: JsonObject, operations: list[Operation]) -> JsonObject:
    """Gives the document's first server. If only its operations name any, gives the one that most use."""
    listed = _usable(document.get("servers"))
    if listed:
        return listed[0]
    own = [_usable(operation.servers) for operation in operations]
    if not own or not all(own):
        return {}
    firsts = sorted((servers[0] for servers in own), key=filled_url)
    counts = Counter(map(filled_url, firsts))
    return max(firsts, key=lambda server: counts[filled_url(server)])


def add_base_url(request: Request, variables: Variables, main: JsonObject, servers: Json) -> None:
    """Reads the base URL from a variable, which is a secret if a credential is a part of it."""
    own = _usable(servers)
    is_main = not own or filled_url(main) in map(filled_url, own)
    request.server = main if is_main else own[0]
    address = filled_url(request.server)
    meaning, defaults = _meaning_and_defaults(request.server)
    if is_main:
        ending = "secret_url" if _holds_credential(request.server) else "url"
        variable = variables.name(("server", address), ending, f"the base URL{meaning}")
    else:
        meaning = f"the base URL of the operations that have a server of their own{meaning}"
        variable = variables.name(("server", address), _own_ending(request.server), meaning)
        request.notes.append(f"It has a server of its own, so it takes its base URL from {variable}.")
    arguments = [literal(variable), *defaults]
    request.base_url = bracketed("base_url = air.get_config(", arguments, ').rstrip("/")')


def filled_url(server: JsonObject, blanks: Collection[str] = ()) -> str:
    """Gives a server's URL, with each {variable} but `blanks` replaced by its default."""
    variables = as_dict(server.get("variables"))

    def filled(placeholder: re.Match[str]) -> str:
        if placeholder[1] in blanks:
            return placeholder[0]
        variable = as_dict(variables.get(placeholder[1]))
        return str(variable.get("default", placeholder[0]))

    return PLACEHOLDER.sub(filled, as_text(server.get("url"))).rstrip("/")


def _usable(servers: Json) -> list[JsonObject]:
    return [server for server in map(as_dict, as_list(servers)) if filled_url(server)]


def _holds_credential(server: JsonObject) -> bool:
    """Says whether the address has a credential, or a place for one as /bot{token} has."""
    names = PLACEHOLDER.findall(as_text(server.get("url")))
    if any(name.lower() == "key" or names_a_credential(name) for name in names):
        return True
    address = filled_url(server)
    return _LOGIN.search(address) is not None or looks_like_credential(address)


def _meaning_and_defaults(server: JsonObject) -> tuple[str, list[str]]:
    """Gives the end of the variable's note, and its default if the address can be one."""
    address = filled_url(server)
    if _holds_credential(server):
        return ", and a secret: write the document's address with your own credential in it.", []
    if _WHOLE_ADDRESS.fullmatch(address):
        return f". Left empty, it is {address}", [literal(address)]
    if address.startswith("/"):
        return f", ending in {shown(address)}. The document gives no whole address.", []
    return ". The document gives no whole address.", []


def _own_ending(server: JsonObject) -> str:
    """Names a server by its address alone, so that no other operation has a say: url_files_shop_com."""
    address = filled_url(server)
    digest = sha256(whole(address).encode()).hexdigest()[:6]
    if _holds_credential(server):
        return f"secret_url_{digest}"
    words = snake_case(address.lower().removeprefix("https://"))
    ending = f"url_{words or digest}"
    if len(ending) > _LONGEST_ENDING:
        return f"{ending[: _LONGEST_ENDING - 7]}_{digest}"
    return ending
