"""The platform's services, and keys for them."""

from dataclasses import replace
from typing import Literal

from ninja import Router, Status
from pydantic import BaseModel, Field

from console.api.bodies import Body
from console.api.keys import KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from functions_app.actions import keys, services
from functions_app.actions.actors import Actor
from functions_app.actions.copying import copy_service
from functions_app.actions.errors import Invalid
from functions_app.models import Service

router = Router(tags=["Services"])


class ServiceSummary(BaseModel):
    slug: str
    name: str


class ServiceChange(Body):
    name: str | None = Field(None, description="Omitted, it stays. A new service is then named by its slug.")
    copy_of: str | None = Field(
        None, description="The slug of a service to start as a copy of. Ignored if this one exists."
    )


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
    if not _exists(slug):
        try:
            return _summary(_create(actor, slug, body))
        except Invalid:
            # A request that came at the same time may have created it.
            if not _exists(slug):
                raise
    service = services.get_service(actor, slug)
    if body.name is not None and body.name != service.name:
        service = services.rename_service(actor, slug=slug, name=body.name)
    return _summary(service)


@router.post("/services/{slug}/keys", response={201: NewKey})
def create_key(request: KeyedRequest, slug: str, body: KeyRequest) -> Status[NewKey]:
    """Makes a key of that service's own, which its admins see and can revoke."""
    in_service = replace(request.auth, scope=services.get_service(request.auth, slug))
    key = keys.create_key(in_service, name=body.name, scope=body.scope, agents=body.agents)
    return Status(201, NewKey(name=body.name, scope=body.scope, agents=body.agents, key=key))


def _exists(slug: str) -> bool:
    return Service.objects.filter(slug=slug).exists()


def _create(actor: Actor, slug: str, body: ServiceChange) -> Service:
    name = body.name
    if name is None:
        name = slug
    if body.copy_of is None:
        return services.create_service(actor, name=name, slug=slug)
    if not _exists(body.copy_of):
        raise Invalid("`copy_of` is not the slug of a service.")
    return copy_service(actor, original=body.copy_of, name=name, slug=slug)


def _summary(service: Service) -> ServiceSummary:
    return ServiceSummary(slug=service.slug, name=service.name)
