"""An OAuth security scheme, as the values that the sign-in form of its variable starts with."""

import re
from urllib.parse import urljoin

from functions_app.formats.convert.drafts import as_dict, as_list, as_text
from functions_app.formats.convert.openapi.servers import filled_url
from functions_app.formats.oauth.marks import is_markable
from functions_app.formats.oauth.prefill import Prefill
from functions_app.json_types import Json, JsonObject

# The flows that the console can follow, best first, with the grant of each.
_GRANTS = {"authorizationCode": "authorization_code", "clientCredentials": "client_credentials"}
# Without such a scope a provider gives no refresh token, yet no operation lists it.
_OFFLINE_SCOPES = ("offline_access", "offline.access", "offline", "refresh_token")
_STARTS_HOST = re.compile(r"://\{([^{}]+)\}[.-]")
_ORIGIN = re.compile(r"https?://([^/?#@\\\[\]]+)(?=[/?#]|\Z)")


def prefill_from(scheme: JsonObject, server: JsonObject) -> Prefill | None:
    """Describes the sign-in for an operation that has this server, and needs the scheme's `scopes`.

    Gives None if the scheme has no flow that the console can follow.
    """
    address = _address_with_blanks(server)
    for name, grant in _GRANTS.items():
        flow = as_dict(as_dict(scheme.get("flows")).get(name))
        token_url = _resolved(flow.get("tokenUrl"), address)
        if not is_markable(token_url):
            continue
        scopes = [as_text(scope) for scope in as_list(scheme["scopes"])]
        authorize_url = ""
        if grant == "authorization_code":
            authorize_url = _resolved(flow.get("authorizationUrl"), address)
            scopes += [scope for scope in _OFFLINE_SCOPES if scope in as_dict(flow.get("scopes"))]
        return Prefill(grant, token_url, authorize_url, tuple(dict.fromkeys(scopes)), _hosts(address))
    return None


def _address_with_blanks(server: JsonObject) -> str:
    """Gives the server's URL with its variables filled in, except any that stands for the user's account.

    The default for {subdomain} in {subdomain}.example.com is somebody else's, and must not get a secret.
    """
    variables = as_dict(server.get("variables"))
    names = _STARTS_HOST.findall(as_text(server.get("url")))
    accounts = [name for name in names if not as_dict(variables.get(name)).get("enum")]
    return filled_url(server, accounts)


def _resolved(url: Json, address: str) -> str:
    """Makes a relative URL whole, if the server's address is. Otherwise the admin has to."""
    text = as_text(url)
    if not text or not _ORIGIN.match(address):
        return text
    try:
        return urljoin(address + "/", text)
    except ValueError:
        return ""


def _hosts(address: str) -> tuple[str, ...]:
    origin = _ORIGIN.match(address)
    if origin is None:
        return ()
    return (origin[1],)
