"""Tags and filters that every template has."""

import json
from datetime import datetime, timedelta
from functools import cache

from django import template
from django.utils import dateformat, timezone
from django.utils.html import format_html, format_html_join
from django.utils.timesince import timesince
from heroicons.templatetags.heroicons import heroicon_micro

from console import links
from functions_app.formats.function.kinds import shown_name
from functions_app.json_types import Json
from functions_app.time_zones import short_zone_name

register = template.Library()
register.filter("shown", shown_name)


@register.simple_tag(takes_context=True)
def link(context: template.Context, page: str, *args: object) -> str:
    return links.link(context["actor"], page, *args)


@register.simple_tag(takes_context=True)
def tab(context: template.RequestContext, page: str, *args: object, exact: bool = False) -> str:
    """Writes a tab's attributes. It is current on its own page and, unless `exact`, on those below it."""
    url = link(context, page, *args)
    here = context.request.path
    is_current = here == url or (not exact and here.startswith(url))
    if is_current:
        return format_html('href="{}" aria-current="page"', url)
    return format_html('href="{}"', url)


@register.simple_tag
@cache
def icon(name: str) -> str:
    return heroicon_micro(name, **{"class": "icon"})  # type: ignore[arg-type]


@register.simple_tag(takes_context=True)
def posts_to(context: template.RequestContext, url: str = "") -> str:
    """Writes a form's attributes. Posting through htmx keeps the page, and the typing, if a request fails."""
    return format_html(
        'method="post" action="{0}" hx-post="{0}" hx-target="#content" hx-select="#content" '
        'hx-swap="outerHTML" hx-sync="this:drop"',
        url or context.request.get_full_path(),
    )


@register.simple_tag(takes_context=True)
def runs_function(context: template.Context, *subject: str) -> str:
    """Writes the run form's attributes. Its arguments are remembered for this user, service and subject."""
    actor = context["actor"]
    service = actor.scope.pk if actor.scope else "platform"
    return format_html(
        'id="run-form" method="post" novalidate data-transient data-remember-url="{}" data-memory="{}"',
        links.link(actor, "arguments_to_remember"),
        f"{actor.user.pk}:{service}:{'/'.join(subject)}:",
    )


@register.filter
def ago(moment: datetime) -> str:
    """Shows how long ago it was, with the exact time as a tooltip."""
    if timezone.now() - moment < timedelta(minutes=1):
        text = "just now"
    else:
        text = f"{timesince(moment, depth=1)} ago"
    exact = _local_text(moment, "Y-m-d H:i:s")
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, text)


@register.filter
def when(moment: datetime, layout: str = "j M Y, H:i") -> str:
    """Shows a time in the viewer's zone, which it names. `layout` is as for the filter `date`."""
    text = _local_text(moment, layout)
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(), text)


def _local_text(moment: datetime, layout: str) -> str:
    local = timezone.localtime(moment)
    return f"{dateformat.format(local, layout)} {short_zone_name(local)}"


@register.simple_tag
def viewers_zone() -> str:
    """Names the zone of the page's times."""
    return timezone.get_current_timezone_name().replace("_", " ")


@register.filter
def pretty_json(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def one_line_json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


@register.filter
def inline_code(text: str) -> str:
    """Shows what stands between backticks as code."""
    parts = text.split("`")
    # Every second part is inside a pair of backticks.
    for index in range(1, len(parts), 2):
        parts[index] = format_html("<code>{}</code>", parts[index])
    return format_html_join("", "{}", ((part,) for part in parts))
