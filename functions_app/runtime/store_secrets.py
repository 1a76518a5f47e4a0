"""Secrets in `air.store`: makes a text a secret during a call, and keeps others out of the store."""

import json
import re
from dataclasses import replace
from functools import partial

from functions_app.failures import CallFailure, over_limit
from functions_app.json_types import Json
from functions_app.limits import KB, size_text
from functions_app.memory import current_account
from functions_app.runtime.call import Call
from functions_app.runtime.messages import render_message
from functions_app.runtime.outputs import byte_size

MOST_SECRETS = 20
LONGEST_SECRET = 8 * KB
# A sign is any byte but a letter or a digit. It has many escapes, so its pattern takes 25 times as long.
MOST_SIGNS = 1000
# What the redactor's patterns were measured to hold.
BYTES_PER_CHARACTER = 1 * KB
BYTES_PER_SIGN = 11 * KB
# Up to this much, making them is about as quick as handing that to a thread.
SMALL_PATTERNS = 256 * KB
# A shorter text within a secret is more likely a word that the reply needs too, such as "Bearer".
SHORTEST_PART = 8
_SIGN = re.compile(rb"[^A-Za-z0-9]")


def forbid_secrets(call: Call, value: Json, subject: str, advice: str) -> None:
    """Fails the call if the value holds one of its secrets, in any form that would be redacted."""
    if name := call.outputs.secret_in(value):
        raise CallFailure("refused", f"{subject} cannot hold a secret, and this holds one ({name}). {advice}")


async def make_secret(call: Call, text: str) -> str:
    """Has the call redact the text, also in what it has gathered already, and gives its marker."""
    outputs = call.outputs
    if text in outputs.stored:
        return outputs.stored[text]
    call.spend_one("stored secrets", MOST_SECRETS)
    size = _size_of_patterns(text)
    parts = _parts_of(text)
    size += sum(map(_size_of_patterns, parts))
    # At once, so that a call which ends during the waits below still hides it.
    marker = outputs.add_stored_secret(text, parts)
    current_account.get().hold(marker, size)
    # The first use makes the patterns, and would otherwise do so on the event loop.
    await call.off_loop(partial(outputs.text, text), small=size <= SMALL_PATTERNS)
    if call.messages:
        await call.off_loop(partial(_redact_messages, call))
    return marker


def _parts_of(text: str) -> list[str]:
    """Gives the longer texts within a secret that is JSON, since the function will use them one by one."""
    try:
        values = [json.loads(text)]
    except (ValueError, RecursionError):
        return []
    # The list grows as it is read.
    for value in values:
        if isinstance(value, dict):
            values += value.values()
        elif isinstance(value, list):
            values += value
    return [value for value in values if isinstance(value, str) and len(value) >= SHORTEST_PART]


def _size_of_patterns(text: str) -> int:
    """Estimates the memory that redacting the text takes. Raises CallFailure if it is too long for that."""
    length = byte_size(text)
    if length > LONGEST_SECRET:
        raise over_limit(f"A stored secret was longer than {size_text(LONGEST_SECRET)}, the limit for one.")
    signs = len(_SIGN.findall(text.encode(errors="replace")))
    if signs > MOST_SIGNS:
        raise over_limit(
            f"A stored secret had more than {MOST_SIGNS:,} bytes other than A to Z and digits, "
            "the limit for one. Store only the token, not the text around it."
        )
    return BYTES_PER_CHARACTER * length + BYTES_PER_SIGN * signs


def _redact_messages(call: Call) -> None:
    """Redacts the result's copies of the messages that have been delivered already."""
    for place, message in enumerate(list(call.messages)):
        if call.outputs.secret_in([message.text, message.html]):
            text, html = render_message(message.html, call.outputs)
            call.messages[place] = replace(message, text=text, html=html)
