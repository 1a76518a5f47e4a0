"""Replays one run: first with its own code, to see that its record suffices, and then with the new."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from functions_app.formats.schema.structure import shorten
from functions_app.json_types import JsonObject
from functions_app.limits import size_text
from functions_app.outbound.http import only_reads
from functions_app.runtime.behaviour import Behaviour, differences, first_departure
from functions_app.runtime.bodies import LONGEST_KEPT
from functions_app.runtime.differences import PASSING_TROUBLES, Difference, Topic, noun_for
from functions_app.runtime.excerpts import NOTICE
from functions_app.runtime.heavy_work import is_small, off_loop
from functions_app.runtime.past_calls import PastCall, Setting, Take
from functions_app.runtime.past_store import NO_VALUE, has_cut_value
from functions_app.runtime.playback import NO_ANSWER
from functions_app.runtime.programs import Program
from functions_app.runtime.records import MARKER, Recorded
from functions_app.runtime.replay_outcomes import Replayed, RunLabel, Verdict
from functions_app.runtime.saved_tests import without_query

T = TypeVar("T")

# Their first draws are 0.0003, 0.9998, 0.30, 0.69, 0.51 and 0.13, so even a rare branch is taken by one.
OTHER_SEEDS = (1651, 2172, 4689, 1727, 3152, 146)
_SERVER_TROUBLES = ("sandbox_error", "internal_error")
_SENT_TOPICS: tuple[Topic, ...] = ("request", "mail", "store")


class NotReplayable(Exception):
    """The run tells nothing about the new text. The message says why, in a sentence for an admin."""


@dataclass(frozen=True)
class Programs:
    """The texts that a run is replayed with. Equal texts are one object."""

    # The run's own revision, with its own libraries.
    own: Program
    # What the service runs now. None if that cannot be compiled.
    saved: Program | None
    new: Program


async def replay_run(label: RunLabel, run: Recorded, setting: Setting, programs: Programs) -> Replayed:
    """Says how the run fares with the new text. Raises NotReplayable if that cannot be known."""
    _require_whole_record(run)
    return await _Comparison(run, setting, programs).outcome(label)


def _require_whole_record(run: Recorded) -> None:
    error = run.result["error"]
    if error and error["code"] in PASSING_TROUBLES:
        raise NotReplayable(f"The call was broken off ({error['code']}), so its record is not whole.")
    if isinstance(run.arguments, str) and run.arguments.startswith(NOTICE):
        raise NotReplayable("Its arguments were too large for the run log to keep whole.")
    if run.has_cut_answer:
        raise NotReplayable("An answer was too large for the run log, which has cut it short.")
    if has_cut_value(run.trace):
        raise NotReplayable("A stored value was too large for the run log, which has cut it short.")
    if run.lacks_binary_answer:
        most = size_text(LONGEST_KEPT)
        raise NotReplayable(f"A binary answer was not kept, as it is over {most} or holds a credential.")


class _Comparison:
    """Sets one run against the new text."""

    def __init__(self, run: Recorded, setting: Setting, programs: Programs) -> None:
        self._run = run
        self._setting = setting
        self._programs = programs
        self._is_small = is_small(*vars(run).values())
        # Both are set by `outcome`.
        self._call: PastCall
        self._before: Take

    async def outcome(self, label: RunLabel) -> Replayed:
        own, new = self._programs.own, self._programs.new
        self._call = await self._compute(partial(PastCall, self._run, self._setting, own))
        self._before = await self._reproduce()
        if new is own:
            return Replayed(label, Verdict.SAME)
        after = await self._take(new)
        found = await self._differences(after)
        verdict = self._verdict(after, found)
        if verdict is Verdict.FAILS:
            self._require_real_cause(after)
        await self._require_certain(verdict)
        if verdict is Verdict.SAME:
            return Replayed(label, verdict)
        as_saved = await self._is_as_saved(verdict, found)
        before_result = dict(self._run.result)
        return Replayed(label, verdict, "", before_result, self._result_of(after), found, as_saved)

    async def _reproduce(self) -> Take:
        """Calls the run's own code, which must do what the record says, and not just by luck."""
        own = self._programs.own
        values = self._run.result["conversation"]["variables"]
        recorded = await self._compute(partial(Behaviour.of, self._run, values))
        for seed in (*_other_seeds(own), 0):
            take, departure = await self._own_take(recorded, seed)
            if departure and take.result.has_notes:
                # The log has mended arguments, so this run is older than the mends. Its code got the 3.0.
                self._call.keep_floats()
                take, departure = await self._own_take(recorded, seed)
            if departure:
                cause = self._likely_cause(take)
                raise NotReplayable(f"Its own revision does not give {departure} again. {cause}")
        return take

    async def _own_take(self, recorded: Behaviour, seed: int) -> tuple[Take, str]:
        """Calls the run's own code, and names the first part of the record that it does not repeat."""
        take = _untroubled(await self._call.take(self._programs.own, seed=seed))
        return take, await self._compute(partial(first_departure, recorded, take.behaviour))

    def _likely_cause(self, take: Take) -> str:
        if take.result.has_notes:
            return "Its arguments were refused then, and are now mended."
        if self._programs.own.is_random:
            return "It uses random values."
        if MARKER.search(str([self._run.arguments, self._run.inputs])) or self._has_secrets():
            return "It may compute with a secret or a credential, which the run log masks."
        if "now" in self._run.inputs:
            return "It may depend on how long the call took."
        return "It depends on something that the run log lacks, or the agent's steps have changed."

    def _has_secrets(self) -> bool:
        has_read_one = None in self._run.inputs.get("variables", {}).values()
        answers = [entry["response_body"] or "" for entry in self._run.entries("request")]
        answers += [str(entry.get("value")) for entry in self._run.entries("store")]
        return has_read_one or any("[redacted " in answer for answer in answers)

    async def _take(self, program: Program, *, seed: int = 0, saved_before: bool = False) -> Take:
        """Calls other code than the run's own. With `saved_before`, the `_doubtful_values` are there."""
        if program.reads_history and "history" not in self._run.inputs:
            raise NotReplayable("The new text reads the history, which a run keeps only if its code read it.")
        unsaved = () if saved_before else self._doubtful_values()
        take = await self._call.take(program, seed=seed, unsaved=unsaved)
        if not self._acts_unasked(take):
            _require_answered(take)
        return _untroubled(take)

    def _acts_unasked(self, take: Take) -> bool:
        """Says whether it sent a change where the run stopped to ask. That tells enough without an answer."""
        before = self._before.behaviour
        if not before.waits or not take.behaviour.asks_less_than(before):
            return False
        return any(
            not only_reads(entry["method"])
            for entry in take.record.entries("request")
            if entry["error"] == NO_ANSWER
        )

    def _doubtful_values(self) -> list[str]:
        """Names the values that the run saved, unless it recorded what the conversation held before."""
        if self._call.knows_saved:
            return []
        return list(self._before.result.saved)

    async def _differences(self, after: Take) -> list[Difference]:
        is_parallel = self._programs.own.is_parallel or self._programs.new.is_parallel
        compare = partial(_differences, self._before, after, is_parallel=is_parallel)
        return await self._compute(compare, after)

    def _verdict(self, after: Take, found: list[Difference]) -> Verdict:
        if not found:
            return Verdict.SAME
        before = self._before.behaviour
        if after.behaviour.waits and not before.waits:
            return Verdict.NOW_ASKS
        if after.behaviour.asks_less_than(before) and (after.result.ok or after.unanswered):
            return Verdict.NO_LONGER_ASKS
        match self._before.result.ok, after.result.ok, found[0].topic:
            case True, False, _:
                return Verdict.FAILS
            case False, True, _:
                return Verdict.SUCCEEDS
            case _, _, "failure":
                return Verdict.OTHER_FAILURE
            case _, _, "reply":
                return Verdict.OTHER_REPLY
        return Verdict.OTHER_EFFECTS

    def _require_real_cause(self, after: Take) -> None:
        """Refuses a failure that is about a made-up value, since the real one might have passed."""
        error = after.record.result["error"]
        subjects = MARKER.findall(error["message"])
        if error["code"] == "invalid_arguments" and isinstance(self._run.arguments, dict):
            masked = [name for name, value in self._run.arguments.items() if MARKER.search(str(value))]
            subjects += [name for name in masked if name in error["message"]]
        if subjects:
            raise NotReplayable(
                "The new text fails on a value that is made up, as the run log masks the real one."
            )

    async def _require_certain(self, verdict: Verdict) -> None:
        """Refuses a verdict that hangs on what nobody knows. A failure that chance can bring is reported."""
        new = self._programs.new
        if verdict is Verdict.SAME:
            for seed in _other_seeds(new):
                if await self._differences(await self._take(new, seed=seed)):
                    raise NotReplayable("The new text uses random values, which decide what the call does.")
        if new.reads_context and self._doubtful_values():
            take = await self._take(new, saved_before=True)
            if self._verdict(take, await self._differences(take)) is not verdict:
                raise NotReplayable("The new text reads a saved value that this call has overwritten.")

    async def _is_as_saved(self, verdict: Verdict, found: list[Difference]) -> bool:
        saved = self._programs.saved
        if saved is self._programs.own:
            return False
        if saved is self._programs.new:
            return True
        if saved is None:
            return verdict is Verdict.FAILS
        try:
            take = await self._take(saved)
        except NotReplayable:
            return False
        if verdict is Verdict.FAILS:
            return not take.result.ok
        return await self._differences(take) == found

    def _result_of(self, take: Take) -> JsonObject:
        """Gives a replayed call's result. It has no run of its own, so it goes by the one that it replays."""
        recorded = {
            event.get("step"): event for event in self._run.result["events"] if event["type"] == "step"
        }
        # With the instructions that the model got for that step.
        events = [recorded.get(event.get("step"), event) for event in take.record.result["events"]]
        return {**take.record.result, "events": events, "run_id": self._run.result["run_id"]}

    async def _compute(self, work: Callable[[], T], take: Take | None = None) -> T:
        small = self._is_small and (take is None or is_small(*vars(take.record).values()))
        return await off_loop(self._setting.tenant, work, small=small)


def _other_seeds(program: Program) -> tuple[int, ...]:
    return OTHER_SEEDS if program.is_random else ()


def _untroubled(take: Take) -> Take:
    error = take.result.error
    if error and (error.busy or error.code in _SERVER_TROUBLES):
        raise NotReplayable("The server had no room or no sandbox for it just now. Replay again.")
    return take


def _require_answered(take: Take) -> None:
    if take.unanswered == "search":
        raise NotReplayable("The new text makes a search that has no recorded answer.")
    if not take.unanswered:
        return
    for entry in take.record.entries("store"):
        if entry.get("error") == NO_VALUE:
            value = f"'{entry['key']}' in the {entry['scope']} scope of the store"
            raise NotReplayable(f"The new text reads {value}, and the run did not read that value.")
    for entry in take.record.entries("request"):
        if entry["error"] == NO_ANSWER:
            request = f"a {entry['method']} request to {shorten(without_query(entry['url']), 200)}"
            raise NotReplayable(f"The new text makes {request} that has no recorded answer.")
    raise NotReplayable("The new text makes a request that has no recorded answer.")


def _differences(before: Take, after: Take, *, is_parallel: bool) -> list[Difference]:
    if is_parallel:
        before, after = _in_any_order(before), _in_any_order(after)
    found = differences(before.behaviour, after.behaviour)
    if after.unanswered:
        # It is the replay that ended the call, and not the code.
        return [each for each in found if each.topic != "failure"]
    if after.behaviour.waits and not before.behaviour.waits:
        return found
    return found + list(_unseen_differences(before, after, {each.topic for each in found}))


def _in_any_order(take: Take) -> Take:
    sent = {topic: sorted(digests) for topic, digests in take.sent.items()}
    return replace(take, behaviour=take.behaviour.in_any_order(), sent=sent)


def _unseen_differences(before: Take, after: Take, seen: set[Topic]) -> Iterator[Difference]:
    """Finds what differs although the two records are alike, such as a credential in the code."""
    for topic in _SENT_TOPICS:
        if topic not in seen and before.sent[topic] != after.sent[topic]:
            yield Difference(
                topic, f"A {noun_for(topic)} differs in a part that the run log masks, cuts or leaves out."
            )
    if not seen and _unmasked(before) != _unmasked(after):
        yield Difference("result", "The result differs in a part that the run log masks.")


def _unmasked(take: Take) -> object:
    return take.behaviour.failure or (
        take.result.reply,
        take.result.saved,
        sorted(map(repr, take.result.messages)),
    )
