"""What a conversation's model is told of its calls that did not finish at once."""

import json
from collections.abc import Mapping, Sequence

MOST_REPORTS = 10
LONGEST_REPLY = 2000

# A report has the `id` of its approval or run, a `function` and a `status`. It may also have what was
# `asked` of a person or `approved` by them, their `note`, and the function's `reply`. All are masked as in
# the run log, since the instructions are kept in later runs.
Report = Mapping[str, str]

_STATUSES = {
    "waiting": "is waiting for a person's approval, so nothing has been done yet",
    "declined": "was declined by a person, so nothing was done",
    "expired": "was not approved in time, so nothing was done",
    "running": "is still running",
    "ok": "has finished",
    "trouble": "has finished, but a system that it needs gave trouble",
    "failed": "has failed",
    "interrupted": "was interrupted, and whether it took effect is not known",
}
_DETAILS = {
    "asked": "The person was asked",
    "approved": "A person had approved",
    "note": "Their note",
    "reply": "The function's reply",
}


def new_report(id: object, function: str, status: str, **details: str) -> Report:
    report = {"id": str(id), "function": function, "status": status}
    for name, text in details.items():
        if len(text) > LONGEST_REPLY:
            text = text[:LONGEST_REPLY] + "…"
        if text:
            report[name] = text
    return report


def without_report(reports: Sequence[Report], id: object) -> list[Report]:
    return [report for report in reports if report["id"] != str(id)]


def with_report(reports: Sequence[Report], report: Report) -> list[Report]:
    """Adds a report in place of any earlier one on the same call, and keeps only the newest."""
    return [*without_report(reports, report["id"]), report][-MOST_REPORTS:]


def write_reports(reports: Sequence[Report]) -> str:
    """Writes the section of the instructions, which is blank without any report."""
    if not reports:
        return ""
    return "\n".join(["## Calls that did not finish at once", *map(_line, reports)])


def _line(report: Report) -> str:
    sentences = [f"- {report['function']} {_STATUSES[report['status']]}."]
    for name, label in _DETAILS.items():
        if name in report:
            # As JSON, so that it cannot pass for a line or section of the instructions.
            sentences.append(f"{label}: {json.dumps(report[name], ensure_ascii=False)}.")
    return " ".join(sentences)
