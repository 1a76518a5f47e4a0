"""The IANA time zones that an agent, or someone who views a page, can be in."""

from datetime import datetime
from difflib import get_close_matches
from functools import cache
from zoneinfo import available_timezones


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def zone_problem(name: str) -> str | None:
    """Gives a message that suggests a real time zone, or None if `name` is one."""
    if name in zone_names():
        return None
    shortened = name[:64]
    similar = get_close_matches(shortened, zone_names(), n=1)
    example = similar[0] if similar else "Europe/London"
    return f"{shortened!r} is not a time zone. Use an IANA name, such as {example}."


def short_zone_name(moment: datetime) -> str:
    """Gives an abbreviation such as CET or, for a zone that has none, an offset such as UTC+05:45."""
    name = moment.tzname() or ""
    if name.isalpha():
        return name
    offset = f"{moment:%z}"
    return f"UTC{offset[:3]}:{offset[3:5]}"
