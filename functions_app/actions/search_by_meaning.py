"""The platform's switch for search by meaning. Servers follow it by themselves: see embedding.py."""

from django.conf import settings

from functions_app import embedding
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict
from functions_app.models import Role, SearchByMeaning


def turn_on(actor: Actor) -> None:
    """Turns it on. If it is on and has failed, every process tries again."""
    with actor.writing(Role.PLATFORM_ADMIN):
        if not embedding.is_installed():
            raise Conflict(embedding.NOT_INSTALLED)
        if SearchByMeaning.objects.filter(error="").exists():
            return
        SearchByMeaning(pk=1).save()
        actor.audit("search_by_meaning.on", settings.EMBEDDING_MODEL)


def turn_off(actor: Actor) -> None:
    """Turns it off. The model and the vectors stay, so turning it on again is quick."""
    with actor.writing(Role.PLATFORM_ADMIN):
        switch = SearchByMeaning.objects.first()
        if switch is None:
            return
        switch.delete()
        actor.audit("search_by_meaning.off", switch.model or settings.EMBEDDING_MODEL)
