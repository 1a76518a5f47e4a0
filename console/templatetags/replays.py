"""A filter for showing a replay."""

from collections.abc import Mapping

from django import template

register = template.Library()


@register.filter
def label_in(slug: str, labels: Mapping[str, str]) -> str:
    """Gives a service's label, from those that were read in one query."""
    return labels.get(slug, slug)
