"""The instructions that a model gets along with its tools."""

import json
from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from functions_app.runtime.values import Conversation


def write_instructions(
    prompts: Iterable[str], conversation: Conversation, time_zone: str, now: datetime
) -> str:
    sections = [
        *prompts,
        _context(conversation, now.astimezone(ZoneInfo(time_zone))),
        _variables(conversation),
    ]
    return "\n\n".join(filter(None, map(str.strip, sections)))


def _context(conversation: Conversation, now: datetime) -> str:
    caller = f"Caller: {conversation.caller}\n" if conversation.caller else ""
    return f"## Context\n{caller}Date and time: {now:%A %Y-%m-%d %H:%M} ({now.tzinfo})"


def _variables(conversation: Conversation) -> str:
    # As JSON, so that what a caller said cannot pass for a line or section of the instructions.
    lines = [
        f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in conversation.variables.items()
    ]
    return "\n".join(["## Variables", *lines]) if lines else ""
