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
_LOGIN = re.compile(r"(?<=://)[^/]*@")
_LONGEST_ENDING = 40


def main_server(document: JsonObject, operations: list[Operation]) -> JsonObject:
    """Gives the document's first server. If only its operations name any, gives the one that most use."""
    listed = _usable(document.get("servers"))
    if listed:
        return listed[0]
    own = [_usable(operation.servers) for operation in operations]
    if not own or not all(own):
        return {}
    firsts = sorted((servers[0] for servers in own), key=_address)
    counts = Counter(map(_address, firsts))
    return max(firsts, key=lambda server: counts[_address(server)])


def add_base_url(request: Request, variables: Variables, main: JsonObject, servers: Json) -> None:
    """Reads the base URL from a variable, and any key that is a part of it from a secret."""
    own = _usable(servers)
    is_main = not own or _address(main) in map(_address, own)
    request.server = main if is_main else own[0]
    address = _address(request.server)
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
    for name in _keys_in(request.server):
        blank = "{" + name + "}"
        meaning = f"what takes the place of {shown(blank)} in the base URL."
        secret = variables.name(("base URL", name), variables.secret_ending(name), meaning)
        request.base_url.append(
            f"base_url = base_url.replace({literal(blank)}, air.get_config({literal(secret)}))"
        )


def filled_url(server: JsonObject, blanks: Collection[str]) -> str:
    """Gives a server's URL, with each {variable} but `blanks` replaced by its default."""
    variables = as_dict(server.get("variables"))

    def filled(placeholder: re.Match[str]) -> str:
        if placeholder[1] in blanks:
            return placeholder[0]
        variable = as_dict(variables.get(placeholder[1]))
        return str(variable.get("default", placeholder[0]))

    return PLACEHOLDER.sub(filled, as_text(server.get("url"))).rstrip("/")


def _address(server: JsonObject) -> str:
    return filled_url(server, _keys_in(server))


def _usable(servers: Json) -> list[JsonObject]:
    return [server for server in map(as_dict, as_list(servers)) if _address(server)]


def _keys_in(server: JsonObject) -> list[str]:
    """Names the server's variables that hold a credential, as in /bot{token} or https://{user}@host."""
    url = as_text(server.get("url"))
    in_login = PLACEHOLDER.findall("".join(_LOGIN.findall(url)))
    names = dict.fromkeys(PLACEHOLDER.findall(url))
    return [name for name in names if name in in_login or name.lower() == "key" or names_a_credential(name)]


def _holds_credential(server: JsonObject) -> bool:
    """Says whether the document has written a credential into the address itself."""
    fixed = PLACEHOLDER.sub("", _address(server))
    login = "".join(_LOGIN.findall(fixed))
    return login.strip(":@") != "" or looks_like_credential(fixed)


def _meaning_and_defaults(server: JsonObject) -> tuple[str, list[str]]:
    """Gives the end of the variable's note, and its default if the address can be one."""
    address = _address(server)
    if _holds_credential(server):
        return ". The document's address holds a credential, so it is left out of the code.", []
    without_keys = address
    for name in _keys_in(server):
        without_keys = without_keys.replace("{" + name + "}", "key")
    if _WHOLE_ADDRESS.fullmatch(without_keys):
        return f". Left empty, it is {address}", [literal(address)]
    if address.startswith("/"):
        return f", ending in {shown(address)}. The document gives no whole address.", []
    return ". The document gives no whole address.", []


def _own_ending(server: JsonObject) -> str:
    """Names a server by its address alone, so that no other operation has a say: url_files_shop_com."""
    address = _address(server)
    digest = sha256(whole(address).encode()).hexdigest()[:6]
    if _holds_credential(server):
        return f"secret_url_{digest}"
    words = snake_case(address.lower().removeprefix("https://"))
    ending = f"url_{words or digest}"
    if len(ending) > _LONGEST_ENDING:
        return f"{ending[: _LONGEST_ENDING - 7]}_{digest}"
    return ending
