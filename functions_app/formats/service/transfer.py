"""When, and to whom, an agent may hand a call over."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from functions_app.json_types import Json, JsonObject

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
FIELDS = ("enabled", "to", "hours", "closed")
MAX_DESTINATION = 200
_CLOCK = "(?:[01][0-9]|2[0-3]):[0-5][0-9]"
_SPAN = re.compile(f"({_CLOCK})-({_CLOCK}|24:00)")
_BEFORE_ONE_DIGIT_HOUR = re.compile(r"(?<![0-9])(?=[0-9]:)")


@dataclass(frozen=True)
class Transfer:
    enabled: bool
    to: str
    # Spans such as "09:00-17:00" for each of DAYS. None means always; a day left out is closed.
    hours: Mapping[str, tuple[str, ...]] | None = None
    closed: tuple[date, ...] = ()

    def as_json(self) -> JsonObject:
        data: JsonObject = {"enabled": self.enabled, "to": self.to}
        if self.hours:
            data["hours"] = {day: list(spans) for day, spans in self.hours.items()}
        if self.closed:
            data["closed"] = [day.isoformat() for day in self.closed]
        return data

    def is_open(self, now: datetime, time_zone: str) -> bool:
        """Says whether a call may be handed over now.

        Goes by the clock on the wall, so daylight saving needs no arithmetic.
        """
        local = now.astimezone(ZoneInfo(time_zone))
        today = local.date()
        if not self.enabled or today in self.closed:
            return False
        if not self.hours:
            return True
        clock = f"{local:%H:%M}"
        for start, end in self._spans(today):
            is_overnight = end < start
            if start <= clock and (is_overnight or clock < end):
                return True
        for start, end in self._spans(today - timedelta(days=1)):
            is_overnight = end < start
            if is_overnight and clock < end:
                return True
        return False

    def _spans(self, day: date) -> list[list[str]]:
        if not self.hours or day in self.closed:
            return []
        return [span.split("-") for span in self.hours.get(DAYS[day.weekday()], ())]


def read_transfer(data: Mapping[str, Json]) -> Transfer:
    """Reads the transfer settings. Raises ValueError with a sentence for the admin."""
    unknown = [key for key in data if key not in FIELDS]
    if unknown:
        raise ValueError(f"Transfers have no setting {_shown(unknown[0])}. Use {', '.join(FIELDS)}.")
    enabled = data.get("enabled")
    if not isinstance(enabled, bool):
        raise ValueError("Say whether transfers are on: set enabled to true or false.")
    to = _destination(data.get("to", ""), needed=enabled)
    return Transfer(enabled, to, _hours(data.get("hours")), _closed(data.get("closed")))


def _destination(to: object, *, needed: bool) -> str:
    if not isinstance(to, str) or not to.strip().isprintable() or len(to) > MAX_DESTINATION:
        raise ValueError(
            f"Where to transfer to is one line of text, at most {MAX_DESTINATION} characters, "
            'such as "+441234567890".'
        )
    if needed and not to.strip():
        raise ValueError("Transfers are on, so give the number to transfer to, such as +441234567890.")
    return to.strip()


def _hours(hours: object) -> dict[str, tuple[str, ...]] | None:
    if hours is None:
        return None
    if not isinstance(hours, Mapping):
        raise ValueError('Give the hours day by day, such as mon: ["09:00-17:00"].')
    unknown = [day for day in hours if day not in DAYS]
    if unknown:
        raise ValueError(f"{_shown(unknown[0])} is not a day. Use {', '.join(DAYS)}.")
    if not hours:
        return None
    return {day: _spans_of(day, hours[day]) for day in DAYS if day in hours}


def _spans_of(day: str, spans: object) -> tuple[str, ...]:
    if not isinstance(spans, list | tuple):
        raise ValueError(f'The hours for {day} are a list, such as ["09:00-17:00"], or [] when closed.')
    return tuple(_span(day, span) for span in spans)


def _span(day: str, typed: object) -> str:
    # "9:00 - 17:00" says the same, also with the long dash that a word processor puts there.
    unspaced = "".join(str(typed).split()).replace("\N{EN DASH}", "-")
    tidy = _BEFORE_ONE_DIGIT_HOUR.sub("0", unspaced)
    match = _SPAN.fullmatch(tidy)
    if match is None:
        raise ValueError(
            f"{_shown(typed)} for {day} is not a span of time. Use the 24-hour clock, as in 09:00-17:00, "
            "or 22:00-06:00 for overnight."
        )
    if match[1] == match[2]:
        raise ValueError(f"{tidy} for {day} ends when it starts. For the whole day, write 00:00-24:00.")
    return tidy


def _closed(dates: object) -> tuple[date, ...]:
    if not isinstance(dates, list | tuple | None):
        raise ValueError('The closed dates are a list, such as ["2030-12-25"].')
    return tuple(sorted({_date(typed) for typed in dates or ()}))


def _date(typed: object) -> date:
    with suppress(ValueError):
        return date.fromisoformat(str(typed).strip())
    raise ValueError(f"{_shown(typed)} is not a date. Write year, month and day, as in 2030-12-25.")


def _shown(value: object) -> str:
    return repr(str(value)[:40])
