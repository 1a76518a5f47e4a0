"""The IANA time zones that an agent can be in."""

from difflib import get_close_matches
from functools import cache
from zoneinfo import available_timezones


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def zone_problem(name: str) -> str | None:
    if name in zone_names():
        return None
    example = next(iter(get_close_matches(name[:64], zone_names(), n=1)), "Europe/London")
    return f"{name[:64]!r} is not a time zone. Use an IANA name, such as {example}."
