"""The instructions that a model gets along with its tools."""

import json
from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from functions_app.runtime.reports import write_reports
from functions_app.runtime.values import Conversation


def write_instructions(prompt: str, conversation: Conversation, time_zone: str, now: datetime) -> str:
    """Joins the prompt, the caller and the time, the saved values and the reports into one system prompt."""
    sections = [
        prompt,
        _context(conversation, now.astimezone(ZoneInfo(time_zone))),
        _variables(conversation),
        write_reports(conversation.reports),
    ]
    return joined(sections)


def joined(sections: Iterable[str]) -> str:
    return "\n\n".join(section.strip() for section in sections if section.strip())


def _context(conversation: Conversation, now: datetime) -> str:
    lines = ["## Context"]
    if conversation.caller:
        lines.append(f"Caller: {conversation.caller}")
    lines.append(f"Date and time: {now:%A %Y-%m-%d %H:%M} ({now.tzinfo})")
    return "\n".join(lines)


def _variables(conversation: Conversation) -> str:
    if not conversation.variables:
        return ""
    # As JSON, so that what a caller said cannot pass for a line or section of the instructions.
    lines = [
        f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in conversation.variables.items()
    ]
    return "\n".join(["## Variables", *lines])
