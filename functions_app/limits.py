"""Every size and time limit. Each is a setting: `call_seconds` is AIRSCRIPT_LIMIT_CALL_SECONDS."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from math import inf
from pathlib import Path
from typing import Any

KB = 1024
MB = 1024 * KB
GB = 1024 * MB


class SettingError(Exception):
    """An environment variable that the operator must correct."""


def default_total_memory(processes: int = 1) -> int:
    """Shares half of the memory among a server's processes. The rest is for their code and all else."""
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([machine, *cgroup_memory_limits()]) // 2 // processes


def cgroup_memory_limits(root: Path = Path("/")) -> Iterator[int]:
    """Gives the limits of this process's cgroup and of those above it, in either version of cgroups."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for membership in memberships:
        _number, controllers, path = membership.split(":", 2)
        if not controllers:
            folder, name = "sys/fs/cgroup", "memory.max"
        elif "memory" in controllers.split(","):
            folder, name = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
        else:
            continue
        group = Path(path.lstrip("/"))
        for each in (group, *group.parents):
            # A container sees only some of the groups, and one without a limit may say "max".
            with suppress(OSError, ValueError):
                yield int((root / folder / each / name).read_text())


@dataclass(frozen=True)
class Limits:
    file_bytes: int = 256 * KB
    nesting: int = 64
    request_bytes: int = 2 * MB
    upload_bytes: int = 50 * MB
    convert_bytes: int = 16 * MB
    compute_seconds: float = 2
    call_seconds: float = 30
    background_seconds: float = 600
    memory_bytes: int = 128 * MB
    total_memory_bytes: int = field(default_factory=default_total_memory)
    requests: int = 50
    mails: int = 10
    attachment_bytes: int = 10 * MB
    reply_bytes: int = 256 * KB
    log_bytes: int = 256 * KB
    response_bytes: int = 5 * MB
    calls_under_way: int = 1000
    store_value_bytes: int = 64 * KB
    store_bytes: int = 50 * MB
    approval_hours: float = 72
    waiting_approvals: int = 1000
    run_days: float = 30
    conversation_hours: float = 24
    playground_turns: int = 8
    invitation_days: float = 7


@cache
def limits() -> Limits:
    """Gives the limits in force. It reads the environment once, and raises SettingError for a bad value."""
    chosen: dict[str, Any] = {}
    for limit in fields(Limits):
        setting = f"AIRSCRIPT_LIMIT_{limit.name.upper()}"
        if text := os.environ.get(setting):
            kind = float if limit.type is float else int
            chosen[limit.name] = _positive_number(setting, text, kind)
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
    for unit, name in ((GB, "GB"), (MB, "MB"), (KB, "KB")):
        if size >= unit:
            return f"{size / unit:.4g} {name}"
    return f"{size} bytes"
