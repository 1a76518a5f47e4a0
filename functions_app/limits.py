"""Every size and time limit. Each is a setting: `call_seconds` is AIRSCRIPT_LIMIT_CALL_SECONDS."""

import os
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cache
from math import inf
from typing import Any

KB = 1024
MB = 1024 * KB


class SettingError(Exception):
    """An environment variable that the operator must correct."""


@dataclass(frozen=True)
class Limits:
    file_bytes: int = 256 * KB
    nesting: int = 64
    request_bytes: int = 2 * MB
    upload_bytes: int = 50 * MB
    convert_bytes: int = 16 * MB
    compute_seconds: float = 2
    call_seconds: float = 30
    memory_bytes: int = 128 * MB
    requests: int = 50
    mails: int = 10
    reply_bytes: int = 256 * KB
    log_bytes: int = 256 * KB
    response_bytes: int = 5 * MB
    calls_under_way: int = 1000
    run_days: float = 30
    conversation_hours: float = 24
    playground_turns: int = 8
    invitation_days: float = 7


@cache
def limits() -> Limits:
    """Gives the limits in force. It reads the environment once, and raises SettingError for a bad value."""
    chosen: dict[str, Any] = {}
    for field in fields(Limits):
        setting = f"AIRSCRIPT_LIMIT_{field.name.upper()}"
        if text := os.environ.get(setting):
            kind = float if field.type is float else int
            chosen[field.name] = _positive_number(setting, text, kind)
    return Limits(**chosen)


def _positive_number(setting: str, text: str, kind: type[int] | type[float]) -> float:
    with suppress(ValueError):
        number = kind(text)
        if 0 < number < inf:
            return number
    wanted = "whole number" if kind is int else "number"
    raise SettingError(f"{setting} must be a {wanted} above zero, not {text!r}.")


def size_text(size: int) -> str:
    """Writes a number of bytes as people say it: "256 KB"."""
    for unit, name in ((MB, "MB"), (KB, "KB")):
        if size >= unit:
            return f"{size / unit:.4g} {name}"
    return f"{size} bytes"
