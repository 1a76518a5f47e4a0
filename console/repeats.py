"""Doing a form's work once, however often it is sent: by a double click, or again after a lost answer.

A repeat is the same fields, to the same address, from the same showing of a page. So opening the form
again makes a second thing of the same name, on purpose.
"""

from collections.abc import Callable
from hashlib import sha256
from time import monotonic, sleep

from django.core.cache import cache
from django.db.models import Max
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils.crypto import salted_hmac

from console.pages.errors import is_scripted
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict
from functions_app.models import AuditEntry

CSRF_FIELD = "csrfmiddlewaretoken"
REMEMBERED_SECONDS = 15 * 60
PATIENCE_SECONDS = 30
# What the cache holds for a form, unless it holds the address that the form led to.
UNDER_WAY = "under way"
SHOWN_ONCE = "shown once"


def page_id(request: HttpRequest) -> str | None:
    """Tells apart the showings of a page. None for a request that is no form's, such as the editor's."""
    if request.method != "POST":
        return None
    if is_scripted(request):
        # From static/js/forms.js.
        return request.headers.get("Page-Id")
    # Each page masks the CSRF token anew. A shorter token is the cookie's, which is the same on all.
    token = request.POST.get(CSRF_FIELD, "")
    if len(token) != CSRF_TOKEN_LENGTH:
        return None
    return token


def answer_once(request: HttpRequest, actor: Actor, view: Callable[[], HttpResponse]) -> HttpResponse:
    """Calls the view for a form's first sending, and leads its repeats to where that led."""
    key = _key(request, actor)
    outcome = _claim_or_await(key)
    if outcome is None:
        return _answer_first(key, actor, view)
    if outcome == UNDER_WAY:
        raise Conflict("You sent this form a moment ago, and that is still being worked on.")
    if outcome == SHOWN_ONCE:
        raise Conflict(
            "You sent this form already, and it worked. Its answer is shown only once: "
            "if you missed it, open the form again for a new one."
        )
    return HttpResponseRedirect(outcome)


def _key(request: HttpRequest, actor: Actor) -> str:
    fields = sorted((name, values) for name, values in request.POST.lists() if name != CSRF_FIELD)
    sent = [actor.label, page_id(request), request.get_full_path(), fields, _file_digests(request)]
    # Keyed, since the fields may hold a secret.
    return f"form:{salted_hmac(__name__, ascii(sent), algorithm='sha256').hexdigest()}"


def _file_digests(request: HttpRequest) -> list[tuple[str | None, str]]:
    digests = []
    for _, files in request.FILES.lists():
        for file in files:
            digest = sha256()
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
            digests.append((file.name, digest.hexdigest()))
    return digests


def _claim_or_await(key: str) -> str | None:
    """Gives the outcome of an earlier sending, or None once this one has become the first."""
    deadline = monotonic() + PATIENCE_SECONDS
    while not cache.add(key, UNDER_WAY, REMEMBERED_SECONDS):
        outcome: str = cache.get(key, UNDER_WAY)
        if outcome != UNDER_WAY or monotonic() > deadline:
            return outcome
        sleep(0.1)
    return None


def _answer_first(key: str, actor: Actor, view: Callable[[], HttpResponse]) -> HttpResponse:
    """Calls the view. Remembers the outcome only if something changed, so a refused form can be resent."""
    last_entry = AuditEntry.objects.aggregate(last=Max("pk"))["last"] or 0
    try:
        response = view()
    except BaseException:
        cache.delete(key)
        raise
    if AuditEntry.objects.filter(pk__gt=last_entry, actor=actor.label).exists():
        # A page in place of a redirect holds a new key or link, which must not be kept.
        cache.set(key, response.get("Location", SHOWN_ONCE), REMEMBERED_SECONDS)
    else:
        cache.delete(key)
    return response
