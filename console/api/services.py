"""The platform's services, and keys for them."""

from dataclasses import replace
from typing import Literal

from ninja import Router, Status
from pydantic import BaseModel, Field

from console.api.bodies import Body
from console.api.keys import KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from functions_app.actions import keys, services
from functions_app.actions.inputs import require_slug
from functions_app.models import Role, Service

router = Router(tags=["Services"])


class ServiceSummary(BaseModel):
    slug: str
    name: str


class ServiceChange(Body):
    name: str | None = Field(None, description="Omitted, it stays. A new service is then named by its slug.")


class KeyRequest(Body):
    name: str = Field(description="Where it will be used.")
    scope: Literal["call", "manage"]
    agents: list[str] | None = Field(None, description="Limits a `call` key to the agents with these slugs.")


class NewKey(BaseModel):
    name: str
    scope: str
    agents: list[str] | None = Field(description="Null unless it is limited to some agents.")
    key: str = Field(description="It is shown only this once.")


@router.get("/services", response=Page[ServiceSummary])
def list_services(request: KeyedRequest, after: str = "", limit: Limit = PAGE_SIZE) -> Page[ServiceSummary]:
    """Every service, by slug."""
    rows = Service.objects.filter(slug__gt=after).order_by("slug")
    return page(request, rows, limit, present=_summary, cursor="slug")


@router.put("/services/{slug}", response=ServiceSummary)
def save_service(request: KeyedRequest, slug: str, body: ServiceChange) -> ServiceSummary:
    """Creates the service or renames it. Sent again, it changes nothing."""
    actor = request.auth
    require_slug(slug)
    # Under the lock, so that of two requests for a new slug, the second finds what the first has made.
    with actor.writing(Role.PLATFORM_ADMIN):
        service = Service.objects.filter(slug=slug).first()
        if service is None:
            service = services.create_service(actor, name=slug if body.name is None else body.name, slug=slug)
        elif body.name is not None:
            service = services.rename_service(actor, slug=slug, name=body.name)
    return _summary(service)


@router.post("/services/{slug}/keys", response={201: NewKey})
def create_key(request: KeyedRequest, slug: str, body: KeyRequest) -> Status[NewKey]:
    """Makes a key of that service's own, which its admins see and can revoke."""
    in_service = replace(request.auth, scope=services.get_service(request.auth, slug))
    key = keys.create_key(in_service, name=body.name, scope=body.scope, agents=body.agents)
    return Status(201, NewKey(name=body.name, scope=body.scope, agents=body.agents, key=key))


def _summary(service: Service) -> ServiceSummary:
    return ServiceSummary(slug=service.slug, name=service.name)
