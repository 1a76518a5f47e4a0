"""What came of replaying runs: each one's outcome, and their summary."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from functions_app.failures import FUNCTION_FAILED
from functions_app.formats.schema.structure import shorten
from functions_app.json_types import JsonObject
from functions_app.runtime.differences import Difference


class Verdict(StrEnum):
    """How a run fares with the new text. The worst come first."""

    FAILS = "fails"
    NO_LONGER_ASKS = "no_longer_asks"
    NOW_ASKS = "now_asks"
    OTHER_REPLY = "other_reply"
    # The reply is the same, and something else is not: a request, a mail, or a saved or stored value.
    OTHER_EFFECTS = "other_effects"
    OTHER_FAILURE = "other_failure"
    SUCCEEDS = "succeeds"
    NOT_REPLAYABLE = "not_replayable"
    SAME = "same"


# What is said of one call, and of several. In the order of the summary's sentences.
_PREDICATES = {
    Verdict.SAME: ("gives the same result", "give the same result"),
    Verdict.OTHER_REPLY: ("gives another reply", "give another reply"),
    Verdict.OTHER_EFFECTS: (
        "gives the same reply but acts differently",
        "give the same reply but act differently",
    ),
    Verdict.NOW_ASKS: ("would now wait for approval", "would now wait for approval"),
    Verdict.NO_LONGER_ASKS: ("would no longer ask for approval", "would no longer ask for approval"),
    Verdict.FAILS: ("would now fail", "would now fail"),
    Verdict.OTHER_FAILURE: ("would fail in another way", "would fail in another way"),
    Verdict.SUCCEEDS: ("would now succeed", "would now succeed"),
    Verdict.NOT_REPLAYABLE: ("cannot be replayed", "cannot be replayed"),
}
# Where a title has a call's own data: after an exception's name, in quotes, and in a URL's path.
_PARTICULARS = re.compile(r"""(?<=Error): .*|'[^']*'|"[^"]*"|(?<=\w)/\S*""", re.DOTALL)


@dataclass(frozen=True)
class RunLabel:
    """Which run an outcome is of."""

    run_id: str
    # Both are slugs.
    service: str
    agent: str
    # Its name of today.
    function: str
    started_at: datetime
    # The start of its arguments, on one line.
    arguments: str


@dataclass(frozen=True)
class Replayed:
    """What came of replaying one run. Its secrets are masked as they are in the run log."""

    run: RunLabel
    verdict: Verdict
    # Why it is not replayable, in a sentence for an admin.
    reason: str = ""
    # The rest is only for a run that changed. Both are results as `CallResult.as_json` gives them.
    before: JsonObject | None = None
    after: JsonObject | None = None
    # In each, `expected` is the text before and `actual` the text after.
    differences: Sequence[Difference] = ()
    # Whether the text that is saved now fails this call too, or changes it in just this way.
    as_saved: bool = False

    @property
    def is_changed(self) -> bool:
        return self.verdict not in (Verdict.SAME, Verdict.NOT_REPLAYABLE)

    @property
    def newly_fails(self) -> bool:
        """Whether it succeeded, would now fail, and does not with the text that is saved now."""
        return self.verdict is Verdict.FAILS and not self.as_saved

    @property
    def title(self) -> str:
        """Says what became of it, without what only follows from a failure."""
        if self.after and self.verdict in (Verdict.FAILS, Verdict.OTHER_FAILURE):
            error = self.after["error"]
            where = f" on line {error['line']}" if error["line"] else ""
            if error["code"] == FUNCTION_FAILED:
                where = f" with air.fail{where}"
            return f"Fails{where}: {shorten(error['message'], 300)}"
        whats = list(dict.fromkeys(each.what for each in self.differences))
        return self.reason or shorten(" ".join(whats), 300)

    @property
    def likeness(self) -> tuple[object, ...]:
        """What the runs of one group share."""
        return self.verdict, self.run.function, self.as_saved, _PARTICULARS.sub("", self.title)


@dataclass(frozen=True)
class Group:
    """Runs of one function that differ alike, or that cannot be replayed for one reason."""

    # The newest first.
    outcomes: Sequence[Replayed]

    @property
    def verdict(self) -> Verdict:
        return self.outcomes[0].verdict

    @property
    def function(self) -> str:
        return self.outcomes[0].run.function

    @property
    def as_saved(self) -> bool:
        return self.outcomes[0].as_saved

    @property
    def title(self) -> str:
        """The newest one's title. It says so if the others' have other particulars."""
        newest = self.outcomes[0].title
        if all(each.title == newest for each in self.outcomes):
            return newest
        return f"{newest} (and the like)"

    @property
    def count_text(self) -> str:
        """Says how many fare in this way: "3 would now fail"."""
        return _counted(len(self.outcomes), self.verdict)


@dataclass(frozen=True)
class Summary:
    """The outcomes of a replay, or of as much of it as is done."""

    outcomes: Sequence[Replayed] = ()
    # The runs that were picked, and for which the replay's time or memory did not suffice.
    left_out: int = 0

    @property
    def same(self) -> int:
        return sum(each.verdict is Verdict.SAME for each in self.outcomes)

    @property
    def changed(self) -> list[Replayed]:
        return [each for each in self._newest_first() if each.is_changed]

    @property
    def not_replayable(self) -> list[Replayed]:
        return [each for each in self._newest_first() if each.verdict is Verdict.NOT_REPLAYABLE]

    @property
    def newly_failing(self) -> list[Replayed]:
        """The runs for which a save asks first."""
        return [each for each in self._newest_first() if each.newly_fails]

    @property
    def groups(self) -> list[Group]:
        """All but the runs that stay the same: the worst groups first, and of those the largest."""
        alike = defaultdict(list)
        for each in self._newest_first():
            if each.verdict is not Verdict.SAME:
                alike[each.likeness].append(each)
        groups = [Group(outcomes) for outcomes in alike.values()]
        worst_first = list(Verdict)
        groups.sort(
            key=lambda group: (worst_first.index(group.verdict), group.as_saved, -len(group.outcomes))
        )
        return groups

    @property
    def sentence(self) -> str:
        """Says it all: "187 of the last 200 calls give the same result. 9 give another reply. …"."""
        if not self.outcomes and not self.left_out:
            return "There are no recent calls to replay."
        counts = Counter(each.verdict for each in self.outcomes)
        verdicts = [verdict for verdict in _PREDICATES if counts[verdict]]
        sentences = [_counted(counts[verdict], verdict) for verdict in verdicts]
        if verdicts:
            sentences[0] = self._opening(counts[verdicts[0]], verdicts[0])
        if self.left_out:
            verb = "was" if self.left_out == 1 else "were"
            sentences.append(
                f"{self.left_out:,} {verb} left out, as the replay reached its limit of time or size"
            )
        return ". ".join(sentences) + "."

    def _opening(self, count: int, verdict: Verdict) -> str:
        total = len(self.outcomes) + self.left_out
        if total == 1:
            return f"The last call {_predicate(count, verdict)}"
        return f"{count:,} of the last {total:,} calls {_predicate(count, verdict)}"

    def _newest_first(self) -> list[Replayed]:
        return sorted(self.outcomes, key=lambda each: each.run.started_at, reverse=True)


def _counted(count: int, verdict: Verdict) -> str:
    return f"{count:,} {_predicate(count, verdict)}"


def _predicate(count: int, verdict: Verdict) -> str:
    of_one, of_several = _PREDICATES[verdict]
    return of_one if count == 1 else of_several
