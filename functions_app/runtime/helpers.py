"""The members of `air` that only compute: times, quoting and signing."""

import base64
import hmac
import html
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta, timezone
from urllib.parse import quote
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from functions_app.limits import limits, size_text


def kind_of(value: object) -> str:
    """Names a value's type, for a message."""
    if value is None:
        return "None"
    return type(value).__name__


def history_html(history: Iterable[Mapping[str, str]]) -> str:
    return "\n".join(map(_turn_html, history))


def _turn_html(turn: Mapping[str, str]) -> str:
    role = html.escape(turn["role"].capitalize())
    content = "<br>".join(html.escape(turn["content"]).splitlines())
    return f"<p><strong>{role}:</strong> {content}</p>"


def read_time(value: object) -> datetime:
    """Reads a Unix time, or ISO 8601 text, which is also how a datetime leaves the sandbox."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _unix_time(value)
    if not isinstance(value, str):
        raise TypeError(f"air.time needs ISO 8601 text, a datetime or a Unix time, not {kind_of(value)}.")
    try:
        return datetime.fromisoformat(value.strip())
    except ValueError:
        message = f"{value!r} is not an ISO 8601 time such as 2030-01-31T09:30:00."
        if value.strip().isdecimal():
            message += " Pass a Unix time as a number: int(value)."
        raise ValueError(message) from None


def _unix_time(seconds: float) -> datetime:
    try:
        return datetime.fromtimestamp(seconds, UTC)
    except (ValueError, OverflowError, OSError):
        raise ValueError(
            "A Unix time is the seconds since 1970, up to the year 9999. Divide milliseconds by 1000."
        ) from None


def shifted(start: datetime, time_zone: str, *, days: float, minutes: float) -> datetime:
    """Moves a time by days and minutes, and gives it in `time_zone`.

    Days keep the time on the clock across daylight saving; minutes are time that really passes.
    """
    zone = _zone(time_zone)
    if start.tzinfo:
        local = start.astimezone(zone)
    else:
        local = start.replace(tzinfo=zone)
    if days:  # Even adding nothing would forget which of a repeated hour's two passes this is.
        local += timedelta(days=days)
    moment = (local.astimezone(UTC) + timedelta(minutes=minutes)).astimezone(zone)
    # With a fixed offset, subtracting two times gives the time between them.
    offset = timezone(moment.utcoffset() or timedelta(), moment.tzname() or time_zone)
    return moment.replace(tzinfo=offset, fold=0)


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone. Use a name such as Europe/London.") from None


def url_quote(value: object) -> str:
    text = value if isinstance(value, bytes) else str(value)
    if len(text) > limits().reply_bytes:
        raise ValueError(f"air.url_quote takes at most {size_text(limits().reply_bytes)} of text.")
    return quote(text, safe="")


def base64_encode(text: object) -> str:
    return base64.b64encode(_as_bytes(text, "`text` of air.base64_encode")).decode()


def hmac_sha256(key: object, message: object, encoding: str) -> str:
    if encoding not in ("hex", "base64"):
        raise ValueError(f'`encoding` of air.hmac_sha256 must be "hex" or "base64", not {encoding!r}.')
    digest = hmac.digest(
        _as_bytes(key, "`key` of air.hmac_sha256"),
        _as_bytes(message, "`message` of air.hmac_sha256"),
        "sha256",
    )
    if encoding == "hex":
        return digest.hex()
    return base64_encode(digest)


def _as_bytes(value: object, what: str) -> bytes:
    if isinstance(value, bytes):
        return value
    if isinstance(value, str):
        return value.encode()
    raise TypeError(f"{what} must be text, not {kind_of(value)}.")
