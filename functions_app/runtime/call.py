"""One call under way: all that a function of any kind can do, counted, traced and redacted.

Its requests are in sending.py.
"""

import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, Literal, NoReturn, TypeVar

from functions_app.airscript.scanner import VariableUse
from functions_app.failures import FUNCTION_FAILED, CallFailure, over_limit
from functions_app.json_types import Json, JsonObject
from functions_app.limits import KB, limits, size_text
from functions_app.memory import COPIES, charge_task
from functions_app.outbound.mail import Mail, MailFailure, build_mail
from functions_app.runtime.acts import Acts
from functions_app.runtime.approving import MOST_QUESTIONS, Questions
from functions_app.runtime.conversation_changes import ConversationChanges
from functions_app.runtime.effects import Effects
from functions_app.runtime.heavy_work import SMALL_TEXT, is_small, make_way, off_loop
from functions_app.runtime.mail_extras import shown_extras, with_redacted_extras
from functions_app.runtime.messages import render_message
from functions_app.runtime.outputs import Outputs, Variables, byte_size, well_formed
from functions_app.runtime.placeholders import Placeholders
from functions_app.runtime.trace import Entry, Trace
from functions_app.runtime.values import CallInput, Message, VariableValue

T = TypeVar("T")

MOST_MESSAGES = 200
MOST_PASSAGES = 50
MOST_EMPTY_VARIABLES = 200
LONGEST_NAME = 200
LONGEST_QUERY = 2 * KB
UNFINISHED = "The call ended before this was done."


class Call:
    """What a running function acts through. The pipeline makes its result from what is gathered here."""

    def __init__(
        self,
        call_input: CallInput,
        effects: Effects,
        uses: Iterable[VariableUse] = (),
        credentials: Mapping[str, str] | None = None,
    ) -> None:
        self.run_id = str(uuid.uuid4())
        self.input = call_input
        self.acts = Acts(effects)
        self.effects = self.acts.watched
        variables = Variables.of(call_input.variables)
        self.placeholders = Placeholders(variables)
        self.outputs = Outputs(variables, credentials, self.placeholders.issued)
        self.trace = Trace(self.outputs)
        # The pipeline puts the validated arguments here before the function starts.
        self.arguments: Json = call_input.arguments
        self.is_validated = False
        self.changes = ConversationChanges(call_input)
        self.replies: list[str] = []
        self.messages: list[Message] = []
        self.loop_back = False
        self.questions = Questions(effects.is_approved, self.outputs, self.trace)
        # How long it may take in all.
        self.seconds = limits().call_seconds
        # What the model was told when the function went on in the background, if it did.
        self.early_reply: str | None = None
        # The pipeline's part of going on in the background.
        self.answer_early: Callable[[], Awaitable[None]] | None = None
        # The variables that the function read, and needed, while they were empty.
        self.missing_variables: list[str] = []
        # What it read of its surroundings, under the names that a saved test gives them.
        self.inputs: JsonObject = {}
        self._uses = {use.name: use for use in uses}
        self._empty_variables: set[str] = set()
        self._slept = timedelta()
        self._spent: Counter[str] = Counter()

    async def off_loop(self, work: Callable[[], T], *, small: bool = False) -> T:
        """Does slow work in a thread, so that other calls go on. `small` work is done at once."""
        return await off_loop(self.input.tenant, work, small=small)

    def read_variable(self, name: str, *, optional: bool = False) -> str:
        """Gives a variable's value, or for a locked secret its placeholder. An unset one is empty."""
        variable = self.input.variables.get(name, VariableValue(""))
        use = self._uses.get(name)
        if variable.secret and use is None:
            raise CallFailure(
                "refused",
                f"The function asked for the secret {name} by a computed name. "
                f'Write the name out, as in air.get_config("{name}").',
            )
        if variable.unreadable:
            raise CallFailure(
                "missing_variable",
                f"The secret {name} cannot be decrypted with this server's vault key. "
                "An admin must bring the key back or enter the value again.",
            )
        if variable.sign_in and variable.sign_in.unusable:
            raise CallFailure("missing_variable", variable.sign_in.unusable)
        if variable.has_value:
            values_read = self.inputs.setdefault("variables", {})
            values_read[name] = None if variable.secret else variable.value
        else:
            is_required = use is None or use.required
            self._note_empty(name, needed=is_required and not optional)
        if name in self.placeholders.by_name:
            return self.placeholders.issue(name)
        return well_formed(variable.value)

    def reply(self, text: str) -> None:
        """Adds a line to what the model is told."""
        size = byte_size(text)
        if self.replies:
            size += len("\n")
        self._spend_bytes("reply", size, limits().reply_bytes)
        self.replies.append(text)

    def fail(self, reply: str) -> NoReturn:
        """Ends the call as failed, with this as the model's whole reply."""
        self._require_reply("air.fail", reply)
        raise CallFailure(FUNCTION_FAILED, reply)

    def require_approval(self, text: str) -> None:
        """Ends the call to ask a person, unless they have approved this text."""
        self.spend_one("approvals", MOST_QUESTIONS)
        self.questions.ask(text, has_acted=self.has_acted)

    async def continue_in_background(self, reply: str) -> None:
        """Answers the model now, and gives the function more time. Only the first time counts."""
        self.questions.stop_if_asked()
        self._require_reply("air.continue_in_background", reply)
        if self.early_reply is not None:
            return
        self.early_reply = reply
        self.trace.add("background", text=reply)
        self.seconds = self.trace.elapsed_ms / 1000 + limits().background_seconds
        if self.answer_early is not None:
            await self.answer_early()

    @property
    def has_acted(self) -> bool:
        """Whether a request or mail that can change the world has left, or would have in a live call."""
        has_shown_mail = self.effects.mail is None and self._spent["mails"] > 0
        return self.acts.any or has_shown_mail

    @property
    def time_limit(self) -> tuple[float, str]:
        """The limit on its time that is in force, and what that is the limit for."""
        if self.early_reply is None:
            return limits().call_seconds, "one call"
        return limits().background_seconds, "a call in the background"

    def print(self, text: str) -> None:
        self._spend_bytes("printed text", byte_size(text), limits().log_bytes)
        self.trace.print(text)

    async def send_message(self, kind: Literal["interim", "message"], source: str, **flags: bool) -> None:
        """Delivers a message to the user at once, made safe from the HTML in `source`."""
        self.spend_one("messages", MOST_MESSAGES)
        self._spend_bytes("message text", byte_size(source), limits().reply_bytes)
        small = len(source) <= SMALL_TEXT
        text, html = await self.off_loop(lambda: render_message(source, self.outputs), small=small)
        message = Message(kind, text, html, flags)
        self.messages.append(message)
        self.trace.add("message")["text"] = text
        self.effects.deliver(message)

    def now(self) -> datetime:
        """Reads the clock, and notes the `now` with which a saved test would read the same."""
        now = self.effects.now()
        self.inputs.setdefault("now", (now - self._slept).isoformat())
        return now

    async def sleep(self, seconds: float) -> None:
        """Waits. A wait that no call could outlast ends the call at once, in a saved test too."""
        most, subject = self.time_limit
        if not seconds >= 0:
            raise ValueError("A wait is a number of seconds, from 0 up.")
        if seconds >= most:
            raise CallFailure(
                "timeout", f"The function would wait {seconds:g} s, and {subject} has {most:g} s."
            )
        await self.effects.sleep(seconds)
        self._slept += timedelta(seconds=seconds)

    async def send_mail(self, to: Any, subject: str, body: str, *, html: bool, **options: Any) -> bool:
        """Sends a mail with its secrets redacted, and says whether that worked. The trace says why not.

        It takes the keywords of `build_mail`.
        """
        self.spend_one("mails", limits().mails)
        parts = [to, subject, body, options]
        small = is_small(parts)
        await self.off_loop(lambda: self.placeholders.forbid(parts, "go into a mail"), small=small)

        def build() -> Mail:
            redact = self.outputs.text
            mail = build_mail(to, redact(subject), redact(body), html=html, **options)
            return with_redacted_extras(mail, self.outputs, self.input.variables)

        recipients = to if isinstance(to, list) else [str(to or "")]
        shown = {"to": recipients, "subject": subject, "body": body, "html": html}
        with self.trace.timed("mail", **shown, sent=False, error=UNFINISHED) as entry:
            try:
                mail = await self.off_loop(build, small=small)
                self.trace.update(entry, **shown_extras(mail))
                await self._post(entry, mail)
            except MailFailure as failure:
                self.trace.update(entry, error=str(failure), may_have_arrived=failure.may_have_arrived)
                return False
        return True

    async def search(self, query: str, limit: int) -> list[JsonObject]:
        """Gives the best passages of the service's documents."""
        self.spend_one("searches", limits().requests)
        with self.trace.timed("search", query=query, results=[]) as entry:
            words, _cut = self.outputs.start_of(query, LONGEST_QUERY)
            results = []
            if limit > 0:
                results = await self.effects.search(words, min(limit, MOST_PASSAGES))
            self.trace.update(entry, results=results)
        return results

    async def _post(self, entry: Entry, mail: Mail) -> None:
        if self.effects.mail is not None:
            # Encoding it keeps the interpreter's lock from the loop, though that happens in a thread.
            attached = sum(len(attachment.content) for attachment in mail.attachments)
            charge_task(COPIES * attached)
            await make_way(self.input.tenant, len(mail.body) + attached)
            await self.effects.mail(mail)
        self.trace.update(entry, to=mail.to, sent=self.effects.mail is not None, error=None)

    def _require_reply(self, member: str, reply: str) -> None:
        if not reply.strip():
            raise ValueError(f"{member} needs a reply that tells the model what happened.")
        if byte_size(reply) > limits().reply_bytes:
            most = size_text(limits().reply_bytes)
            raise over_limit(f"The function went over {most} of reply, the limit for one call.")

    def _note_empty(self, name: str, *, needed: bool) -> None:
        name, _cut = self.outputs.start_of(name, LONGEST_NAME)
        if name not in self._empty_variables:
            self.spend_one("empty variables", MOST_EMPTY_VARIABLES)
            self._empty_variables.add(name)
            self.trace.add("variable", name=name)
        if needed and name not in self.missing_variables:
            self.missing_variables.append(name)

    def spend_one(self, what: str, most: int) -> None:
        """Counts one more of something, and ends the call if that makes more than `most`."""
        # Every request, mail, message, question and use of the store starts here.
        self.questions.stop_if_asked()
        self._spend(what, 1, most, f"{most:,} {what}")

    def _spend_bytes(self, what: str, size: int, most: int) -> None:
        self._spend(what, size, most, f"{size_text(most)} of {what}")

    def _spend(self, what: str, amount: int, most: int, limit_text: str) -> None:
        self._spent[what] += amount
        if self._spent[what] > most:
            raise over_limit(f"The function went over {limit_text}, the limit for one call.")
