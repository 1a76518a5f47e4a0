"""When, and to whom, an agent may hand a call over."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
FIELDS = ("enabled", "to", "hours", "closed")
MAX_DESTINATION = 200
_CLOCK = "(?:[01][0-9]|2[0-3]):[0-5][0-9]"
_SPAN = re.compile(f"({_CLOCK})-({_CLOCK}|24:00)")


@dataclass(frozen=True)
class Transfer:
    enabled: bool
    to: str
    # Spans such as "09:00-17:00" for each of DAYS. None means always; a day left out is closed.
    hours: Mapping[str, tuple[str, ...]] | None = None
    closed: tuple[date, ...] = ()

    def as_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"enabled": self.enabled, "to": self.to}
        if self.hours:
            data["hours"] = {day: list(spans) for day, spans in self.hours.items()}
        if self.closed:
            data["closed"] = [day.isoformat() for day in self.closed]
        return data

    def is_open(self, now: datetime, time_zone: str) -> bool:
        """Goes by the clock on the wall, so daylight saving needs no arithmetic."""
        local = now.astimezone(ZoneInfo(time_zone))
        today, clock = local.date(), f"{local:%H:%M}"
        if not self.enabled or today in self.closed:
            return False
        if not self.hours:
            return True
        begun_today = (start <= clock and (clock < end or end < start) for start, end in self._spans(today))
        begun_yesterday = (clock < end < start for start, end in self._spans(today - timedelta(days=1)))
        return any(begun_today) or any(begun_yesterday)

    def _spans(self, day: date) -> list[list[str]]:
        if not self.hours or day in self.closed:
            return []
        return [span.split("-") for span in self.hours.get(DAYS[day.weekday()], ())]


def read_transfer(data: Mapping[str, Any]) -> Transfer:
    """Raises ValueError with a sentence for the admin."""
    if unknown := [key for key in data if key not in FIELDS]:
        raise ValueError(f"Transfers have no setting {_shown(unknown[0])}. Use {', '.join(FIELDS)}.")
    if not isinstance(enabled := data.get("enabled"), bool):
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
    if unknown := [day for day in hours if day not in DAYS]:
        raise ValueError(f"{_shown(unknown[0])} is not a day. Use {', '.join(DAYS)}.")
    return {day: _spans_of(day, hours[day]) for day in DAYS if day in hours} or None


def _spans_of(day: str, spans: object) -> tuple[str, ...]:
    if not isinstance(spans, list | tuple):
        raise ValueError(f'The hours for {day} are a list, such as ["09:00-17:00"], or [] when closed.')
    return tuple(_span(day, span) for span in spans)


def _span(day: str, typed: object) -> str:
    # "9:00 - 17:00" says the same, also with the long dash that a word processor puts there.
    tidy = re.sub(r"(?<![0-9])(?=[0-9]:)", "0", "".join(str(typed).split()).replace("\N{EN DASH}", "-"))
    if not (match := _SPAN.fullmatch(tidy)):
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
