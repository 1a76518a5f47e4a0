"""Reads what every platform says of a call: its id, its caller and its transcript."""

import re
from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict

from functions_app.actions.inputs import UNSTORABLE
from functions_app.runtime.callers import trimmed

# The others are prompts, tools' results, and people to whom the call was transferred.
ROLES = {"user": "user", "assistant": "assistant", "agent": "assistant", "bot": "assistant"}
# What a platform may send for a variable without a value: its template, its name, or a word for nothing.
_UNFILLED = re.compile(r"\{\{.*\}\}|system__\w+|none|null|undefined", re.IGNORECASE)


class Foreign(BaseModel):
    # A platform adds fields whenever it likes.
    model_config = ConfigDict(strict=True, extra="ignore")


def filled(text: str | None) -> str | None:
    """Gives an id or a number, or None for a stand-in, which would make all calls or callers one."""
    text = trimmed(text or "")
    if not text or _UNFILLED.fullmatch(text):
        return None
    return text


def history_of(turns: Iterable[tuple[object, object]]) -> list[dict[str, str]]:
    """Gives what the user and the assistant said, from a transcript's pairs of role and text."""
    history = []
    for speaker, text in turns:
        role = ROLES.get(str(speaker))
        if role and isinstance(text, str) and text.strip():
            # To refuse half an emoji would fail every later function of the phone call.
            history.append({"role": role, "content": UNSTORABLE.sub("\ufffd", text)})
    return history
