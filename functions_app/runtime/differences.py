"""How a call differs from what its saved test expects, and the edits that would make the test agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from functions_app.failures import CallError
from functions_app.formats.function.saved_tests import Expectation
from functions_app.formats.schema.structure import shorten
from functions_app.formats.yaml.edits import Edit
from functions_app.outbound.mail import Mail
from functions_app.runtime.values import CallResult

Topic = Literal["reply", "request", "mail", "message", "failure", "result"]

# They tell of the moment, not of the function, so no test is made to expect them.
_PASSING_TROUBLES = ("timeout", "limit_exceeded", "cancelled", "sandbox_error", "internal_error")


@dataclass(frozen=True)
class Difference:
    topic: Topic
    what: str
    # Both None when `what` says it all.
    expected: str | None = None
    actual: str | None = None
    # Whether `expected` had only to be somewhere in `actual`.
    is_part: bool = False
    # Their paths start at the test. There are none where that would take an answer that nobody recorded.
    edits: Sequence[Edit] = ()

    def __str__(self) -> str:
        if self.expected is None:
            return self.what
        return (
            f"{self.what} Expected {shorten(self.expected, 300)!r}, got {shorten(self.actual or '', 300)!r}."
        )


def unmet(expect: Expectation, result: CallResult, mails: Sequence[Mail]) -> Iterator[Difference]:
    """Gives each part of `expect` that does not hold. A call that ends the other way has just one."""
    error = result.error
    if error and expect.ok:
        where = f" on line {error.line}" if error.line else ""
        yield Difference("failure", f"The call failed{where}: {error.message}", edits=_expecting(error))
    elif not error and not expect.ok:
        edit = Edit(("expect",), {"ok": True, "reply": result.reply})
        what = "The call succeeded, though it should fail."
        yield Difference("result", what, expect.error or "A failure", result.reply, edits=[edit])
    elif error and expect.error not in (None, error.code):
        what = "The call failed in another way."
        yield Difference("failure", what, expect.error, error.code, edits=_expecting(error))
    else:
        yield from _in_reply(expect, result.reply)
        mail_texts = [f"{', '.join(mail.to)}\n{mail.subject}\n{mail.body}" for mail in mails]
        yield from _lacking("mail", expect, mail_texts, instead=[mail.subject for mail in mails])
        message_texts = [text for message in result.messages for text in (message.text, message.html)]
        yield from _lacking("message", expect, message_texts, instead=[each.text for each in result.messages])


def _expecting(error: CallError) -> list[Edit]:
    if error.code in _PASSING_TROUBLES:
        return []
    return [Edit(("expect",), {"ok": False, "error": error.code})]


def _in_reply(expect: Expectation, reply: str) -> Iterator[Difference]:
    whole_reply = Edit(("expect", "reply"), reply)
    # YAML's | ends a text with a line break that nobody means.
    if expect.reply is not None and expect.reply.rstrip("\n") != reply.rstrip("\n"):
        yield Difference("reply", "The reply differs.", expect.reply, reply, edits=[whole_reply])
    yield from _lacking("reply", expect, [reply], also=[whole_reply])


def _lacking(
    topic: Topic,
    expect: Expectation,
    texts: Sequence[str],
    *,
    instead: Sequence[str] = (),
    also: Sequence[Edit] = (),
) -> Iterator[Difference]:
    """Gives the expected parts that no text holds. An agreeing test keeps the others, and adds `instead`."""
    field = f"{topic}_contains"
    parts = expect.contains.get(field, ())
    held = [part for part in parts if any(part.rstrip("\n") in text for text in texts)]
    edits = [*also, Edit(("expect", field), list(dict.fromkeys([*held, *instead])) or None)]
    if absent := [part for part in parts if part not in held]:
        expected, actual = "\n".join(absent), "\n".join(dict.fromkeys(texts))
        yield Difference(topic, f"The {topic} lacks something.", expected, actual, is_part=True, edits=edits)
