"""Tags and filters that every template has."""

import json
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.timesince import timesince
from heroicons.templatetags.heroicons import heroicon_micro

from console import links

register = template.Library()


@register.simple_tag(takes_context=True)
def link(context: template.Context, page: str, *args: object) -> str:
    return links.link(context["actor"], page, *args)


@register.simple_tag(takes_context=True)
def tab(context: template.RequestContext, page: str, *args: object, exact: bool = False) -> str:
    """A tab's attributes. It is the current one on its own page and, unless `exact`, on those below it."""
    url, here = link(context, page, *args), context.request.path
    current = here == url if exact else here.startswith(url)
    return format_html('href="{}" aria-current="page"' if current else 'href="{}"', url)


@register.simple_tag
def icon(name: str) -> str:
    return heroicon_micro(name, **{"class": "icon"})  # type: ignore[arg-type]


@register.simple_tag(takes_context=True)
def posts_to(context: template.RequestContext, url: str = "") -> str:
    """A form's attributes. Posting through htmx keeps the page, and the typing, when a request fails."""
    return format_html(
        'method="post" action="{0}" hx-post="{0}" hx-target="#content" hx-select="#content" '
        'hx-swap="outerHTML" hx-sync="this:drop"',
        url or context.request.get_full_path(),
    )


@register.simple_tag(takes_context=True)
def runs_function(context: template.Context, *subject: str) -> str:
    """The run form's attributes. Its arguments are remembered for this user, service and subject."""
    actor = context["actor"]
    service = actor.scope.pk if actor.scope else "platform"
    return format_html(
        'id="run-form" method="post" novalidate data-transient data-remember-url="{}" data-memory="{}"',
        links.link(actor, "arguments_to_remember"),
        f"{actor.user.pk}:{service}:{'/'.join(subject)}:",
    )


@register.filter
def ago(moment: datetime) -> str:
    recent = timezone.now() - moment < timedelta(minutes=1)
    text = "just now" if recent else f"{timesince(moment, depth=1)} ago"
    exact = f"{moment:%Y-%m-%d %H:%M:%S} UTC"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, text)


@register.filter
def pretty_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def inline_code(text: str) -> str:
    """Shows what stands between backticks as code."""
    parts = text.split("`")
    marked = (format_html("<code>{}</code>", part) if at % 2 else part for at, part in enumerate(parts))
    return format_html_join("", "{}", ((part,) for part in marked))
