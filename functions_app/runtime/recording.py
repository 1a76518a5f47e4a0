"""Turning what a call did into a saved test."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, product
from typing import Any, NamedTuple

from functions_app.airscript.credentials import is_secret_name
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.function.saved_tests import MOST_TESTS, SavedTest
from functions_app.formats.schema.structure import shorten
from functions_app.formats.yaml.entries import append_entry
from functions_app.limits import limits, size_text
from functions_app.problems import has_errors
from functions_app.runtime.outputs import byte_size, plain_json
from functions_app.runtime.saved_tests import run_tests
from vault.masking import marker_for

Json = Mapping[str, Any]

_LONGEST_REQUIRED_BODY = 1000
# What each keeps of a URL: all of it, its path, its path but for the last segment, its host.
_URL_FORMS = (r".*", r"[^?]*\??", r"[^?]*/", r"[^/]*//[^/?]*/?")
# What nearly every server sends and few functions read.
_NOISE = re.compile(
    r"date|server|connection|keep-alive|vary|via|expires|alt-svc|cache-control|set-cookie|transfer-encoding"
    r"|content-(?:length|encoding|security-policy)|strict-transport-security|(?:access-control|cf)-.*"
)


class NotRecordable(Exception):
    """Its text is a sentence for an admin."""


class StaleRun(NotRecordable):
    """The code has changed since the run, and a new run would do."""


@dataclass(frozen=True)
class Recorded:
    """As the run log has it, and so redacted."""

    arguments: Any
    inputs: Json
    result: Json
    trace: Sequence[Json]


class _Fit(NamedTuple):
    """How closely a test holds the function to its run."""

    url_form: str
    same_bodies: bool
    same_reply: bool


def with_test(pair: Pair, run: Recorded, ran: Pair | None) -> Pair:
    """Gives the pair with the run as its last test. `ran` is the code that made the run, if it is known."""
    test = _as_test(run, replace(ran or pair, tests=""), is_its_code=ran is not None)
    saved = check_pair(pair).tests
    if len(saved) >= MOST_TESTS:
        raise NotRecordable(f"A function has at most {MOST_TESTS} saved tests. Remove one first.")
    for new in check_pair(_alone(test, pair)).tests:
        _require_unkept(new, saved)
    test["name"] = _free_name(test["name"], {each.name for each in saved})
    tests = append_entry(pair.tests, test)
    _require_room(pair.tests, tests)
    return replace(pair, tests=tests)


def _require_unkept(new: SavedTest, saved: Sequence[SavedTest]) -> None:
    for each in saved:
        if replace(new, name=each.name) == each:
            raise NotRecordable(f"This run is kept already, as the test “{each.name}”.")


def _free_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name} ({number})" for number in count(2))
    return next(each for each in chain([name], numbered) if each not in taken)


def _require_room(before: str, after: str) -> None:
    if byte_size(after) <= limits().file_bytes:
        return
    needed, limit = size_text(byte_size(after) - byte_size(before)), size_text(limits().file_bytes)
    if not before:
        raise NotRecordable(f"This run would take {needed} as a test, and a tests file holds {limit}.")
    raise NotRecordable(
        f"This run would take {needed} as a test, and the tests file has used {size_text(byte_size(before))} "
        f"of its {limit}. Remove a test, or keep a run with shorter answers."
    )


def _as_test(run: Recorded, pair: Pair, *, is_its_code: bool) -> dict[str, Any]:
    """Gives as exact a test as the code can pass: it may make up ids, or have lost its mail server."""
    if any({"url", "response_body", "results"} & set(entry.get("cut", ())) for entry in run.trace):
        raise NotRecordable("An answer in this run was too large to keep whole. Write the test by hand.")
    if has_errors(check_pair(pair).problems):
        raise NotRecordable(f"{pair.name} has errors to mend first.")
    tests = [_test(run, pair.code, _Fit(*fit)) for fit in product(_URL_FORMS, (True, False), (True, False))]
    _require_room("", _alone(tests[0], pair).tests)
    if not is_its_code:
        _require_same_behaviour(tests[0], pair)
    for test in tests:
        if not _differences(test, pair):
            return test
    raise NotRecordable(
        "The function does not repeat this run, so its test would fail at once. "
        "Run it again, or write the test by hand."
    )


def _require_same_behaviour(exact: Json, pair: Pair) -> None:
    """A made-up id differs in a new way each time. What differs in the same way twice is a change of code."""
    first = _differences(exact, pair)
    if first and set(first) & set(_differences(exact, pair)):
        raise StaleRun("The code no longer does what it did in this run. Run it again, and keep that run.")


def _differences(test: Json, pair: Pair) -> list[tuple[str, str | None]]:
    """Gives what is wrong with a test of this pair: each thing, and what was there instead."""
    pair = _alone(test, pair)
    report = check_pair(pair)
    if has_errors(report.problems):
        return [("The test cannot be read.", None)]
    [outcome] = run_tests(pair, report)
    return [(each.what, each.actual) for each in outcome.differences]


def _alone(test: Json, pair: Pair) -> Pair:
    return replace(pair, tests=append_entry("", test))


def _test(run: Recorded, code: str, fit: _Fit) -> dict[str, Any]:
    variables = run.inputs.get("variables", {})
    made_up = {name: _made_up(name, run.trace) for name, value in variables.items() if value is None}
    mails = _entries(run, "mail")
    # The others were refused before they could leave.
    requests = (each for each in _entries(run, "request") if re.match(r"(?i)https?://|\[", each["url"]))
    surroundings = {
        **run.inputs,
        "variables": {**variables, **made_up},
        "http": [_exchange(_unredacted(entry, made_up), code, fit) for entry in requests],
        "search": next((entry["results"] for entry in _entries(run, "search")), None),
        "mail_fails": any(entry["error"] for entry in mails),
    }
    # A test run redacts what is named like a secret, so the reply keeps those markers.
    shown = {name: value for name, value in made_up.items() if not is_secret_name(name)}
    return {
        "name": _name(run.arguments),
        "args": _arguments(run),
        **_unredacted({name: value for name, value in surroundings.items() if value}, made_up),
        "expect": _unredacted(_expectation(run.result, mails, exact=fit.same_reply), shown),
    }


def _entries(run: Recorded, kind: str) -> list[Json]:
    return [entry for entry in run.trace if entry["kind"] == kind]


def _arguments(run: Recorded) -> Any:
    """Refused ones stay JSON text, since a tests file would read 5 as "5" where the schema wants text."""
    is_refused = (run.result["error"] or {}).get("code") == "invalid_arguments"
    is_parsed = not isinstance(run.arguments, str)
    return json.dumps(run.arguments, ensure_ascii=False) if is_refused and is_parsed else run.arguments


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


def _exchange(entry: Json, code: str, fit: _Fit) -> dict[str, Any]:
    url, sent, headers = entry["url"], entry["request_body"] or "", entry["response_headers"]
    kept = start[0] if (start := re.match(fit.url_form, url)) else url
    quoted = re.findall(r"(?<=['\"])[\w-]+(?=['\"])", code)
    contains = sent if fit.same_bodies and len(sent) <= _LONGEST_REQUIRED_BODY else None
    fields = {
        "method": entry["method"],
        "url": url if kept == url else f"{kept}*",
        "request_contains": contains,
        "required": bool(entry["status"]) and not contains,
        "status": entry["status"],
        "headers": {name: headers[name] for name in headers if name in quoted or not _NOISE.fullmatch(name)},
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
