"""The IANA time zones that an agent or a viewer can be in, and times as people write them."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from difflib import get_close_matches
from functools import cache
from zoneinfo import available_timezones

_DATE_ALONE = re.compile(r"[0-9W-]+")
# A + that was not escaped in a URL arrives as a space.
_LOST_PLUS = re.compile(r"(?<=[T ])([0-9:.,]+) ([0-9:]+)$")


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


def read_moment(text: str, zone: tzinfo, *, is_end: bool) -> datetime | None:
    """Reads an ISO 8601 date or time, in `zone` unless it has an offset. Gives None if it is neither.

    The end of a period takes in the whole of a date, and both of the hours that clocks repeat in autumn.
    """
    text = text.strip().upper()
    try:
        moment = datetime.fromisoformat(_LOST_PLUS.sub(r"\1+\2", text))
        if is_end and _DATE_ALONE.fullmatch(text):
            moment += timedelta(days=1)
        if moment.tzinfo is not None:
            return moment.astimezone(UTC)
        readings = [moment.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)]
    except (ValueError, OverflowError):
        return None
    return max(readings) if is_end else min(readings)
