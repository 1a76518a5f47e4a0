"""Who an MCP request comes from, and which conversation it belongs to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings
from django.http.request import split_domain_port
from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from typing_extensions import TypedDict

from console.headers import as_utf8
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid

# The first that a request has counts. Vapi sends the last two by itself.
CONVERSATION_HEADERS = ("x-conversation-id", "x-call-id", "x-chat-id")


class _Turn(TypedDict):
    role: str
    content: str


class _Meta(BaseModel):
    """Our part of a request's `_meta`."""

    conversation: str | None = None
    caller: str | None = None
    history: list[_Turn] | None = None


@dataclass(frozen=True)
class Talk:
    """The conversation that a request names, with whom it is, and what has been said in it."""

    conversation: str | None
    caller: str | None
    history: Sequence[Any] = ()

    def with_meta(self, meta: Mapping[str, Any] | None) -> "Talk":
        """Lets a request's `_meta` override its headers, which many clients fix for a whole session."""
        try:
            given = _Meta.model_validate(meta or {})
        except ValidationError as error:
            fault = error.errors()[0]
            raise Invalid(f"_meta.{'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None
        return replace(
            self,
            conversation=given.conversation or self.conversation,
            caller=given.caller or self.caller,
            history=given.history or (),
        )


@dataclass
class Visitor:
    """Who a request comes from, and what its address and headers name."""

    actor: Actor
    agent: str
    talk: Talk
    idempotency_key: str | None
    all_steps: bool
    # Set when the database has failed the request, for the endpoint to answer 503.
    met_outage: bool = False

    @classmethod
    def of(cls, request: Request, actor: Actor, agent: str) -> "Visitor":
        steps = request.query_params.get("steps", "current")
        if steps not in ("current", "all"):
            raise Invalid("In the address, steps must be current or all.")
        talk = Talk(_header(request, *CONVERSATION_HEADERS), _header(request, "x-caller"))
        return cls(actor, agent, talk, _header(request, "idempotency-key"), all_steps=steps == "all")


def has_foreign_origin(request: Request) -> bool:
    """Says whether a page of another site sent the request."""
    origin = request.headers.get("origin")
    if origin is None:
        return False
    origin = origin.lower()
    if origin and origin == settings.PUBLIC_URL:
        return False
    # The Host alone proves nothing, since another site's name can be made to lead here.
    host = request.headers.get("host", "").lower()
    name, _port = split_domain_port(host)
    return name not in settings.ALLOWED_HOSTS or origin not in (f"http://{host}", f"https://{host}")


def _header(request: Request, *names: str) -> str | None:
    """Gives the first of these headers that has a value."""
    for name in names:
        if value := request.headers.get(name):
            return as_utf8(value)
    return None
