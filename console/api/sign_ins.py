"""A variable's `oauth` field, as it is sent and as it is read back without its secrets."""

from typing import Literal

from pydantic import BaseModel, Field

from console.api.bodies import Body
from functions_app.models import Variable
from functions_app.oauth.changes import SignInChange
from functions_app.oauth.settings import SignInSettings

Grant = Literal["client_credentials", "authorization_code", "jwt_bearer"]
ClientAuth = Literal["basic", "body"]
Status = Literal["connected", "not_connected", "needs_reconnect"]


class OAuth(BaseModel):
    grant: Grant
    token_url: str
    client_id: str
    scopes: list[str]
    client_auth: ClientAuth
    authorize_url: str | None
    subject: str | None
    authorize_params: dict[str, str]
    token_params: dict[str, str]
    status: Status


class OAuthSetting(Body):
    """All of a sign-in's settings. A secret that is omitted or null is kept, and an empty one is cleared."""

    grant: Grant
    token_url: str | None = Field(None, description="Required, unless a service account's JSON names it.")
    client_id: str | None = Field(None, description="Required, unless a service account's JSON names it.")
    client_secret: str | None = Field(None, repr=False)
    scopes: list[str] | None = None
    client_auth: ClientAuth | None = Field(None, description="Null means `basic`.")
    authorize_url: str | None = None
    refresh_token: str | None = Field(None, repr=False, description="Connects without a browser.")
    private_key: str | None = Field(None, repr=False, description="PEM, or a Google service account's JSON.")
    subject: str | None = None
    authorize_params: dict[str, str] | None = None
    token_params: dict[str, str] | None = None
    status: Status | None = Field(None, description="Ignored, so that what was read can be sent back.")


def sign_in_change(body: OAuthSetting) -> SignInChange:
    secrets = {"client_secret", "refresh_token", "private_key"}
    given = body.model_dump(exclude={*secrets, "status"}, exclude_none=True)
    settings = SignInSettings(**{"token_url": "", "client_id": "", **given})
    return SignInChange(settings, **body.model_dump(include=secrets))


def present_sign_in(variable: Variable) -> OAuth | None:
    if variable.sign_in is None:
        return None
    settings = variable.sign_in.settings.as_json()
    blanks = {name: None for name, value in settings.items() if value == ""}
    return OAuth.model_validate(settings | blanks | {"status": variable.sign_in.status})
