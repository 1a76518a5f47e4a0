"""Reading approvals: which wait, which ask for the same, and what has become of their functions."""

from itertools import chain

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from functions_app.formats.function.pair import Pair
from functions_app.models import Approval, Revision, Service
from functions_app.queries.catalogue import attached_heads, find_function

MOST_SIMILAR = 10


def approvals_of(service: Service) -> QuerySet[Approval]:
    """Gives the service's approvals, newest first, without what only a decision needs."""
    approvals = service.approvals.select_related("agent", "revision")
    revision_texts = ("revision__code", "revision__definition", "revision__tests")
    return approvals.defer("frozen", "agent__prompt", *revision_texts)


def with_status(status: str) -> Q:
    """Matches the approvals whose `status_now` this is."""
    waiting = Q(status=Approval.Status.WAITING)
    overdue = Q(expires_at__lte=timezone.now())
    if status == Approval.Status.WAITING:
        return waiting & ~overdue
    if status == Approval.Status.EXPIRED:
        return Q(status=status) | (waiting & overdue)
    return Q(status=status)


def open_approvals(service: Service) -> QuerySet[Approval]:
    """Gives those that can be decided now."""
    return service.approvals.filter(with_status(Approval.Status.WAITING))


def with_approval_counts(services: QuerySet[Service]) -> QuerySet[Service]:
    """Adds `has_approvals` and the number of `waiting_approvals` to each service, in the same query."""
    its_own = Approval.objects.filter(service=OuterRef("pk")).order_by()
    waiting = its_own.filter(with_status(Approval.Status.WAITING))
    total = waiting.values("service").annotate(total=Count("pk")).values("total")
    return services.annotate(has_approvals=Exists(its_own), waiting_approvals=Coalesce(Subquery(total), 0))


def similar_to(approval: Approval) -> list[Approval]:
    """Lists the other approvals with the same function and text that wait, or that let their function act."""
    approved = with_status(Approval.Status.APPROVED) & ~Q(follow_up=approval.approval_id)
    namesakes = approvals_of(approval.service).filter(function=approval.function, text=approval.text)
    others = namesakes.filter(with_status(Approval.Status.WAITING) | approved).exclude(pk=approval.pk)
    return list(others[:MOST_SIMILAR])


def frozen_code(approval: Approval) -> tuple[Pair, dict[str, str]] | None:
    """Gives the function and the code of its libraries as they were when it asked, or None if any is gone."""
    library_ids = approval.library_revisions or {}
    ids = [approval.revision_id or 0, *library_ids.values()]
    revisions = Revision.objects.in_bulk(ids)
    if len(revisions) < len(ids):
        return None
    libraries = {name: revisions[id].code for name, id in library_ids.items()}
    return revisions[ids[0]].as_pair(approval.function), libraries


def change_since(approval: Approval) -> str | None:
    """Says how the agent's function now differs from the one that asked, or gives None if it does not."""
    name = approval.function
    if approval.revision is not None:
        name = approval.revision.function.name
    function = find_function(approval.service, name)
    if function is None:
        return "deleted"
    heads = chain.from_iterable(attached_heads(approval.agent).values())
    head = next((head for head in heads if head.name == function.name), None)
    if head is None:
        return "detached"
    if head.name != approval.function:
        return "renamed"
    if head.revision_id != approval.revision_id:
        return "edited"
    if head.library_ids != (approval.library_revisions or {}):
        return "library_edited"
    return None
