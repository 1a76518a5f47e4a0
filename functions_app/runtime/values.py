"""What goes into a call and what comes out of it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from functions_app.failures import CallError, reply_for
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits
from functions_app.outbound.locks import Lock
from functions_app.runtime.sign_ins import SignInValue


def is_name(text: str) -> bool:
    """Says whether the text can be a conversation's id, its caller, or the name of a saved value."""
    return 0 < len(text) <= 200 and text.isprintable()


def saved_values_fit(saved: Mapping[str, Json], *, before: Mapping[str, Json]) -> bool:
    """Says whether a conversation may hold these values. One that is over the limit may always shrink."""
    size = _json_size(saved)
    return size <= limits().file_bytes or size <= _json_size(before)


def _json_size(saved: Mapping[str, Json]) -> int:
    return len(json.dumps(saved, ensure_ascii=False).encode(errors="replace"))


@dataclass(frozen=True)
class VariableValue:
    """One of an agent's variables as a call reads it, with a secret already decrypted."""

    value: str = field(repr=False)
    secret: bool = False
    # A secret that the vault's keys cannot open: reading it fails the call.
    unreadable: bool = False
    lock: Lock | None = None
    # With one, `value` is blank: an access token takes its place as each request leaves.
    sign_in: SignInValue | None = None

    @property
    def has_value(self) -> bool:
        return bool(self.value or self.sign_in)


@dataclass(frozen=True)
class Conversation:
    """A conversation as it stands before or after a call."""

    # None when the caller named none: the call is then a conversation of its own.
    id: str | None = None
    caller: str | None = None
    step: str | None = None
    variables: Mapping[str, Json] = field(default_factory=dict)
    ended: bool = False
    # How its calls that did not finish at once stand now, oldest first: see `runtime/reports.py`.
    reports: Sequence[Mapping[str, str]] = ()

    def as_json(self) -> JsonObject:
        return {"id": self.id, "step": self.step, "variables": dict(self.variables), "ended": self.ended}


@dataclass(frozen=True)
class CallInput:
    """All that a call is given, so that running it needs no look-up."""

    # An object or its JSON text, not yet validated.
    arguments: Json
    variables: Mapping[str, VariableValue] = field(default_factory=dict)
    conversation: Conversation = field(default_factory=Conversation)
    history: Sequence[Mapping[str, str]] = ()
    # Whose share of the process's calls this one takes: the service.
    tenant: str = ""
    # The agent's steps in order. None when there is no agent to ask: any step is then taken on trust.
    steps: Sequence[str] | None = None
    # The number that a transfer would go to now, if one is available.
    transfer_to: str | None = None
    # Whether a 3.0 for an integer stays as it is. It is for stored calls, which may be older than that mend.
    keeps_floats: bool = False


@dataclass(frozen=True)
class Message:
    """Something that a function says to the user, and not to the model."""

    kind: Literal["interim", "message"]
    text: str
    html: str
    # A `message` has show_rating, continue_message and no_typewriter.
    flags: Mapping[str, bool] = field(default_factory=dict)

    def as_json(self) -> JsonObject:
        return {"kind": self.kind, "text": self.text, "html": self.html, **self.flags}


@dataclass(frozen=True)
class Question:
    """What a call that ended at `air.require_approval` asks of a person."""

    text: str
    # The texts that the call had got past by then, since they were approved earlier.
    passed: Sequence[str]
    # The end of the call's history, for whoever decides.
    last_turns: Sequence[Mapping[str, str]]
    # As the function got them. They alone in a result are not redacted, since it must get them again.
    arguments: Json = field(repr=False)


@dataclass(frozen=True)
class CallResult:
    """How a call ended, and what it did. Everything here has passed redaction and is valid JSON."""

    run_id: str
    arguments: Json
    reply: str
    error: CallError | None
    loop_back: bool
    messages: Sequence[Message]
    events: Sequence[Mapping[str, Json]]
    conversation: Conversation
    # Entries in order of their start. Each has `kind` and `at_ms`, and by kind:
    #   request   method, url, request_headers, request_body, status, response_headers, response_body,
    #             duration_ms, error. A retry has retry (from 1) and waited_seconds. A binary response
    #             has response_base64, which is None if it was not kept
    #   mail      to, subject, body, html, sent, duration_ms, error, and any cc, sender_name and attachments
    #   sms       to, text (of one that was only shown; one that is sent is a request)
    #   search    query, results, duration_ms
    #   print     text
    #   message   text
    #   variable  name (of one that was read while empty)
    #   warning, note   text
    #   own_reply  text (the function's reply, where the model's host was given another)
    #   approval  text, approved
    #   background  text (the early reply)
    #   store     operation, scope, key, value, and any secret and error. A get has found; a set has stored,
    #             if_absent and ttl; an increment has by and ttl
    # A request that got no answer, or a mail that failed, may have may_have_arrived.
    # An entry with fields that were too long to keep whole lists their names in `cut`.
    trace: Sequence[Mapping[str, Json]]
    duration_ms: int
    # The values that this call saved, which are also among the conversation's.
    saved: Mapping[str, Json] = field(default_factory=dict)
    # Call.inputs, from which a saved test can be made. A secret's value is None.
    inputs: Mapping[str, Json] = field(default_factory=dict)
    # Whether something that can change the world left, also if the call succeeded.
    acted: bool = False
    # Whether its run is in the log.
    recorded: bool = False
    question: Question | None = None

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def has_notes(self) -> bool:
        """For an AirScript function, these say that its arguments were mended."""
        return any(entry["kind"] == "note" for entry in self.trace)

    @property
    def changes_conversation(self) -> bool:
        return bool(self.saved or self.events)

    def with_approval_id(self, id: str) -> "CallResult":
        """Gives the result of a call that asks a person, with the approval's id in its event."""
        return replace(self, events=[{"type": "approval", "id": id}])

    def failed_with(self, error: CallError) -> "CallResult":
        """Gives the result of a call that has turned out to fail after all, and so changes nothing."""
        error = replace(error, may_have_acted=self.acted)
        return replace(self, error=error, reply=reply_for(error), saved={}, events=[], question=None)

    def as_json(self) -> JsonObject:
        """Gives the result as clients get it, which leaves out the arguments and the trace."""
        return {
            "ok": self.ok,
            "reply": self.reply,
            "error": self.error.as_json() if self.error else None,
            "loop_back": self.loop_back,
            "messages": [message.as_json() for message in self.messages],
            "events": list(self.events),
            "conversation": self.conversation.as_json(),
            "run_id": self.run_id,
            "recorded": self.recorded,
            "duration_ms": self.duration_ms,
        }
