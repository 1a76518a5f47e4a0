"""Turning what a call did into a saved test."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from functions_app.airscript.credentials import is_secret_name
from functions_app.formats.pair import Pair, check_pair
from functions_app.formats.schema import shorten
from functions_app.formats.yaml_entries import append_entry
from functions_app.problems import has_errors
from functions_app.runtime.outputs import plain_json
from functions_app.runtime.saved_tests import run_tests
from vault.masking import marker_for

Json = Mapping[str, Any]

_LONGEST_REQUIRED_BODY = 1000
# What nearly every server sends and no function reads.
_NOISE = re.compile(
    r"date|server|connection|keep-alive|vary|via|expires|alt-svc|cache-control|set-cookie|transfer-encoding"
    r"|content-(?:length|encoding|security-policy)|strict-transport-security|(?:access-control|cf)-.*"
)


class NotRecordable(Exception):
    """Its text is a sentence for an admin."""


@dataclass(frozen=True)
class Recorded:
    """As the run log has it, and so redacted."""

    arguments: Any
    inputs: Json
    result: Json
    trace: Sequence[Json]


def as_test(run: Recorded, ran: Pair) -> dict[str, Any]:
    """As exact a test as the code that `ran` can pass: it may make up ids, or have lost its mail server."""
    if any({"url", "response_body", "results"} & set(entry.get("cut", ())) for entry in run.trace):
        raise NotRecordable("An answer in this run was too large to keep whole. Write the test by hand.")
    exact, loose = _test(run, exact=True), _test(run, exact=False)
    return loose if not _passes(exact, ran) and _passes(loose, ran) else exact


def _passes(test: Json, pair: Pair) -> bool:
    pair = replace(pair, tests=append_entry("", test))
    report = check_pair(pair)
    return not has_errors(report.problems) and not run_tests(pair, report)[0].differences


def _test(run: Recorded, *, exact: bool) -> dict[str, Any]:
    variables = run.inputs.get("variables", {})
    made_up = {name: _made_up(name, run.trace) for name, value in variables.items() if value is None}
    mails = _entries(run, "mail")
    surroundings = {
        **run.inputs,
        "variables": {**variables, **made_up},
        "http": [_exchange(entry, exact=exact) for entry in _entries(run, "request")],
        "search": next((entry["results"] for entry in _entries(run, "search")), None),
        "mail_fails": any(entry["error"] for entry in mails),
    }
    # A test run redacts what is named like a secret, so the reply keeps those markers.
    shown = {name: value for name, value in made_up.items() if not is_secret_name(name)}
    return {
        "name": _name(run.arguments),
        "args": run.arguments,
        **_unredacted({name: value for name, value in surroundings.items() if value}, made_up),
        "expect": _unredacted(_expectation(run.result, mails, exact=exact), shown),
    }


def _entries(run: Recorded, kind: str) -> list[Json]:
    return [entry for entry in run.trace if entry["kind"] == kind]


def _name(arguments: Any) -> str:
    values = arguments.items() if isinstance(arguments, dict) else ()
    given = ", ".join(f"{name} {value}" for name, value in values)
    return shorten(" ".join(f"with {given or 'no arguments'}".split()), 70)


def _made_up(name: str, trace: Sequence[Json]) -> str:
    word = re.sub("[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "value"
    is_address = any(entry.get("url", "").startswith(marker_for(name)) for entry in trace)
    return f"https://{word}.example.com/made-up" if is_address else f"made-up-{word}"


def _unredacted(value: Any, made_up: Mapping[str, str]) -> Any:
    def mend(text: str) -> str:
        for name, stand_in in made_up.items():
            text = text.replace(marker_for(name), stand_in)
        return text

    return plain_json(value, mend)


def _exchange(entry: Json, *, exact: bool) -> dict[str, Any]:
    sent = entry["request_body"] or ""
    fields = {
        "method": entry["method"],
        "url": entry["url"],
        "request_contains": sent if exact and len(sent) <= _LONGEST_REQUIRED_BODY else None,
        "status": entry["status"],
        "headers": {
            name: each for name, each in entry["response_headers"].items() if not _NOISE.fullmatch(name)
        },
        "body": entry["response_body"],
        "error": None if entry["status"] else entry["error"],
    }
    return {name: value for name, value in fields.items() if value}


def _expectation(result: Json, mails: Sequence[Json], *, exact: bool) -> dict[str, Any]:
    if result["error"]:
        return {"ok": False, "error": result["error"]["code"]}
    if not exact:
        return {"ok": True}
    contains = {
        "mail_contains": [mail["subject"] for mail in mails],
        "message_contains": [each["text"] for each in result["messages"] if each["kind"] == "message"],
    }
    return {"ok": True, "reply": result["reply"], **{name: each for name, each in contains.items() if each}}
