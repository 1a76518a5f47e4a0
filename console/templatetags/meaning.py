"""How search by meaning stands, for the Knowledge screen."""

from django import template

from functions_app.models import Service
from functions_app.queries.search.meaning_state import Status, status

register = template.Library()


@register.simple_tag
def meaning_status(service: Service) -> Status:
    return status(service.pk)
