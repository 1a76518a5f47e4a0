"""How a call differs from what its saved test expects, and the edits that would make the test agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from functions_app.failures import FUNCTION_FAILED, CallError, reply_to_give_up
from functions_app.formats.function.saved_tests import Expectation, SavedTest
from functions_app.formats.schema.structure import shorten
from functions_app.formats.yaml.edits import Edit
from functions_app.outbound.mail import Mail
from functions_app.runtime.bodies import readable
from functions_app.runtime.values import CallResult, Message

Topic = Literal[
    "reply",
    "request",
    "mail",
    "message",
    "failure",
    "result",
    "saved",
    "event",
    "store",
    "approval",
    "early_reply",
]

# These error codes tell of the moment, not of the function, so no test is made to expect them.
PASSING_TROUBLES = (
    "timeout",
    "limit_exceeded",
    "cancelled",
    "sandbox_error",
    "store_error",
    "internal_error",
)
_NOUNS = {"store": "stored value", "approval": "question", "early_reply": "early reply"}


def noun_for(topic: Topic) -> str:
    return _NOUNS.get(topic, topic)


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


def unmet(test: SavedTest, result: CallResult, mails: Sequence[Mail]) -> Iterator[Difference]:
    """Gives a difference for each thing that the test expects of the result, and that does not hold.

    A call that ends in another way than expected has just that one difference.
    """
    expect = test.expect
    ending = _other_ending(expect, result)
    if ending:
        yield ending
        return
    yield from _in_questions(test, _texts_of("approval", result))
    yield from _in_early_reply(expect, _texts_of("background", result))
    if not _expects_giving_up(expect, result.error):
        yield from _in_reply(expect, result.reply)
    yield from _in_mails(expect, mails)
    yield from _in_messages(expect, result.messages)


def unanswered_question(
    test: SavedTest, result: CallResult, found: Sequence[Difference]
) -> Difference | None:
    """Gives the one cause of the differences that were found, if that is a question without an answer."""
    decisions = test.approval if isinstance(test.approval, tuple) else (test.approval,)
    if result.question is None or False in decisions:
        return None
    topics = {difference.topic for difference in found} - {"approval"}
    if test.expect.asked or test.expect.contains.get("approval_contains"):
        # The test may mean to end there, and check what was stored by then.
        topics.discard("store")
    if not topics:
        return None
    question = shorten(result.question.text, 300)
    what = f"The call ended at an approval that the test does not answer: “{question}”."
    what += " To get past it, write approval: approved."
    return Difference("approval", what, edits=[Edit(("approval",), "approved")])


def approval_field(decisions: Sequence[bool]) -> str | list[str] | None:
    """Gives the `approval` of a test whose questions get these answers."""
    words = ["approved" if decision else "declined" for decision in decisions]
    if len(words) > 1:
        return words
    return next(iter(words), None)


def _texts_of(kind: str, result: CallResult) -> list[str]:
    return [entry["text"] for entry in result.trace if entry["kind"] == kind]


def _in_questions(test: SavedTest, questions: Sequence[str]) -> Iterator[Difference]:
    expect = test.expect
    decisions = test.approval
    if not questions:
        yield from never_asked(test)
        return
    if isinstance(decisions, tuple) and len(questions) < len(decisions):
        what = (
            f"The test has {len(decisions)} answers under approval, and the call asked for {len(questions)}."
        )
        edit = Edit(("approval",), approval_field(decisions[: len(questions)]))
        yield Difference("approval", what, edits=[edit])
    if expect.asked is False:
        what = f"The call asked for approval, though it should not: “{shorten(questions[0], 300)}”"
        yield Difference("approval", what, edits=[Edit(("expect", "asked"), True)])
    yield from _lacking("approval", expect, questions, new_parts=questions)


def never_asked(test: SavedTest) -> Iterator[Difference]:
    """Gives the difference of a call that asked for no approval, if its test says that it should."""
    expect = test.expect
    edits = []
    if test.approval != ():
        edits.append(Edit(("approval",), None))
    if expect.asked:
        edits.append(Edit(("expect", "asked"), False))
    if expect.contains.get("approval_contains"):
        edits.append(Edit(("expect", "approval_contains"), None))
    if edits:
        yield Difference("approval", "The call did not ask for approval, though it should.", edits=edits)


def _in_early_reply(expect: Expectation, early_replies: Sequence[str]) -> Iterator[Difference]:
    if expect.early_reply is None and not expect.contains.get("early_reply_contains"):
        return
    if not early_replies:
        edits = [Edit(("expect", "early_reply"), None), Edit(("expect", "early_reply_contains"), None)]
        what = "The call did not go on in the background, so it gave no early reply."
        yield Difference("early_reply", what, edits=edits)
        return
    yield from _in_text("early_reply", expect.early_reply, early_replies[0], expect)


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
        return Difference("failure", _failure_text(error), edits=_edits_to_expect(error, result.reply))
    if expect.error is not None and expect.error != error.code:
        what = "The call failed in another way."
        return Difference(
            "failure", what, expect.error, error.code, edits=_edits_to_expect(error, result.reply)
        )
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
    if error is None or error.code in ("invalid_arguments", FUNCTION_FAILED):
        return False
    return not any(_in_reply(expect, reply_to_give_up(error)))


def _edits_to_expect(error: CallError, reply: str) -> list[Edit]:
    if error.code in PASSING_TROUBLES:
        return []
    if error.code == FUNCTION_FAILED:
        return [Edit(("expect",), {"ok": False, "error": error.code, "reply": reply})]
    return [Edit(("expect",), {"ok": False, "error": error.code})]


def _in_reply(expect: Expectation, reply: str) -> Iterator[Difference]:
    return _in_text("reply", expect.reply, reply, expect)


def _in_text(topic: Topic, expected: str | None, text: str, expect: Expectation) -> Iterator[Difference]:
    """Holds a text to the field that gives all of it, and to the one that gives parts."""
    whole_text = Edit(("expect", topic), text)
    # YAML's | ends a text with a line break that nobody means.
    if expected is not None and expected.rstrip("\n") != text.rstrip("\n"):
        yield Difference(topic, f"The {noun_for(topic)} differs.", expected, text, edits=[whole_text])
    yield from _lacking(topic, expect, [text], other_edits=[whole_text])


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
    what = f"The {noun_for(topic)} lacks something."
    yield Difference(topic, what, expected, actual, is_part=True, edits=edits)


def _is_in_any(part: str, texts: Sequence[str]) -> bool:
    return any(part.rstrip("\n") in text for text in texts)


def _each_once(texts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(texts))
