"""An OpenID Connect provider on loopback, which signs in whoever `person` names without asking."""

import base64
import hashlib
import secrets
import ssl
import time
from urllib.parse import parse_qsl, urlencode

import httpx2
import jwt
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.servers import Reply

CLIENT_ID, CLIENT_SECRET = "console", "the-client-secret"


class IdentityProvider:
    def __init__(self, server):
        self.server, self.grants, self.key = server, {}, ec.generate_private_key(ec.SECP256R1())
        self.person = {"sub": "1", "email": "someone@example.com"}
        self.variables = {
            "AIRSCRIPT_OIDC_ISSUER": f"{server.url}/",
            "AIRSCRIPT_OIDC_CLIENT_ID": CLIENT_ID,
            "AIRSCRIPT_OIDC_CLIENT_SECRET": CLIENT_SECRET,
            "AIRSCRIPT_OIDC_NAME": "Staff ID",
        }
        discovery = {
            "issuer": server.url,
            "authorization_endpoint": f"{server.url}/authorize",
            "token_endpoint": f"{server.url}/token",
            "jwks_uri": f"{server.url}/keys",
        }
        server.route("/.well-known/openid-configuration", discovery)
        server.route("/authorize", self._authorize)
        server.route("/token", self._token)

    def _authorize(self, request):
        asked, code = request.query, secrets.token_hex()
        self.grants[code] = asked
        answer = urlencode({"code": code, "state": asked["state"]})
        return Reply(status=302, headers={"Location": f"{asked['redirect_uri']}?{answer}"})

    def _token(self, request):
        sent = dict(parse_qsl(request.body.decode()))
        asked = self.grants.pop(sent["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).decode()
        given = (sent["client_secret"], proof.rstrip("="), sent["redirect_uri"])
        if given != (CLIENT_SECRET, asked.get("code_challenge"), asked.get("redirect_uri")):
            return Reply({"error": "invalid_grant"}, 400)
        claims = {"iss": self.server.url, "aud": CLIENT_ID, "exp": time.time() + 60, "email_verified": True}
        id_token = jwt.encode({**claims, **self.person}, self.key, "ES256")
        return {"access_token": secrets.token_hex(), "token_type": "Bearer", "id_token": id_token}

    def answer(self, response):
        """Where the provider sends back a browser that the console's response sent to it."""
        assert response.url.startswith(self.server.url), response.url
        return httpx2.get(response.url, trust_env=False, verify=ssl.create_default_context()).headers[
            "location"
        ]

    def visit(self, browser, path="/accounts/oidc/login/", **fields):
        return browser.get(self.answer(browser.post(path, fields)))
