"""How a call differs from what its saved test expects, and the edits that would make the test agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from functions_app.failures import CallError, reply_to_give_up
from functions_app.formats.function.saved_tests import Expectation
from functions_app.formats.schema.structure import shorten
from functions_app.formats.yaml.edits import Edit
from functions_app.outbound.mail import Mail
from functions_app.runtime.bodies import readable
from functions_app.runtime.values import CallResult, Message

Topic = Literal["reply", "request", "mail", "message", "failure", "result", "saved", "event"]

# These error codes tell of the moment, not of the function, so no test is made to expect them.
PASSING_TROUBLES = ("timeout", "limit_exceeded", "cancelled", "sandbox_error", "internal_error")


@dataclass(frozen=True)
class Difference:
    """One way in which a call is not what its test expects, or in a replay, what it was before."""

    topic: Topic
    # A sentence for an admin.
    what: str
    # Both None when `what` says it all.
    expected: str | None = None
    actual: str | None = None
    # Whether `expected` had only to be somewhere in `actual`.
    is_part: bool = False
    # The edits that make the test agree, with paths that start at the test.
    # There are none where agreeing would take an answer that nobody recorded.
    edits: Sequence[Edit] = ()

    def __str__(self) -> str:
        if self.expected is None:
            return self.what
        expected = shorten(self.expected, 300)
        actual = shorten(self.actual or "", 300)
        return f"{self.what} Expected {expected!r}, got {actual!r}."


def unmet(expect: Expectation, result: CallResult, mails: Sequence[Mail]) -> Iterator[Difference]:
    """Gives a difference for each part of `expect` that does not hold.

    A call that ends in another way than expected has just that one difference.
    """
    ending = _other_ending(expect, result)
    if ending:
        yield ending
        return
    if not _expects_giving_up(expect, result.error):
        yield from _in_reply(expect, result.reply)
    yield from _in_mails(expect, mails)
    yield from _in_messages(expect, result.messages)


def _other_ending(expect: Expectation, result: CallResult) -> Difference | None:
    """Compares how the call ended: well, or with which error."""
    error = result.error
    if error is None:
        if expect.ok:
            return None
        what = "The call succeeded, though it should fail."
        edit = Edit(("expect",), {"ok": True, "reply": result.reply})
        return Difference("result", what, expect.error or "A failure", result.reply, edits=[edit])
    if expect.ok:
        return Difference("failure", _failure_text(error), edits=_edits_to_expect(error))
    if expect.error is not None and expect.error != error.code:
        what = "The call failed in another way."
        return Difference("failure", what, expect.error, error.code, edits=_edits_to_expect(error))
    return None


def _failure_text(error: CallError) -> str:
    where = f" on line {error.line}" if error.line else ""
    if error.may_have_acted:
        where += ", by when a real call may have acted"
    return f"The call failed{where}: {error.message}"


def _expects_giving_up(expect: Expectation, error: CallError | None) -> bool:
    """Says whether the test expects this failure with the advice to give up.

    Earlier releases gave that advice after any failure of a script, and their tests must still pass.
    """
    if error is None or error.code == "invalid_arguments":
        return False
    return not any(_in_reply(expect, reply_to_give_up(error)))


def _edits_to_expect(error: CallError) -> list[Edit]:
    if error.code in PASSING_TROUBLES:
        return []
    return [Edit(("expect",), {"ok": False, "error": error.code})]


def _in_reply(expect: Expectation, reply: str) -> Iterator[Difference]:
    whole_reply = Edit(("expect", "reply"), reply)
    # YAML's | ends a text with a line break that nobody means.
    if expect.reply is not None and expect.reply.rstrip("\n") != reply.rstrip("\n"):
        yield Difference("reply", "The reply differs.", expect.reply, reply, edits=[whole_reply])
    yield from _lacking("reply", expect, [reply], other_edits=[whole_reply])


def _in_mails(expect: Expectation, mails: Sequence[Mail]) -> Iterator[Difference]:
    texts = [_mail_text(mail) for mail in mails]
    return _lacking("mail", expect, texts, new_parts=[mail.subject for mail in mails])


def _mail_text(mail: Mail) -> str:
    """Gives the text that `mail_contains` is looked for in."""
    lines = [", ".join(mail.to), mail.subject, mail.body]
    if mail.sender_name:
        lines.append(f"From: {mail.sender_name}")
    lines += [f"Cc: {address}" for address in mail.cc]
    for attachment in mail.attachments:
        lines += [f"Attachment: {attachment.name}", readable(attachment.content)]
    return "\n".join(lines)


def _in_messages(expect: Expectation, messages: Sequence[Message]) -> Iterator[Difference]:
    texts = [text for message in messages for text in (message.text, message.html)]
    return _lacking("message", expect, texts, new_parts=[message.text for message in messages])


def _lacking(
    topic: Topic,
    expect: Expectation,
    texts: Sequence[str],
    *,
    new_parts: Sequence[str] = (),
    other_edits: Sequence[Edit] = (),
) -> Iterator[Difference]:
    """Gives a difference if the topic's `_contains` field lists parts that none of the texts holds.

    Its edits keep the parts that were found, and put `new_parts` in the place of the rest.
    """
    field = f"{topic}_contains"
    parts = expect.contains.get(field, ())
    found = [part for part in parts if _is_in_any(part, texts)]
    absent = [part for part in parts if part not in found]
    if not absent:
        return
    agreeing_parts = _each_once([*found, *new_parts])
    # None removes the field.
    edits = [*other_edits, Edit(("expect", field), agreeing_parts or None)]
    expected = "\n".join(absent)
    actual = "\n".join(_each_once(texts))
    yield Difference(topic, f"The {topic} lacks something.", expected, actual, is_part=True, edits=edits)


def _is_in_any(part: str, texts: Sequence[str]) -> bool:
    return any(part.rstrip("\n") in text for text in texts)


def _each_once(texts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(texts))
