"""Turns a run from the log into a saved test.

The run's inputs, and the answers that its requests got, become the test's surroundings. Its result becomes
what the test expects. The log holds no secrets, so each gets a made-up value, as does each credential that
the run met. The test is run before it is handed over, and loosened until it passes.
"""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from functions_app.airscript.credentials import is_secret_name
from functions_app.airscript.libraries import NO_LIBRARIES, Libraries
from functions_app.failures import FUNCTION_FAILED
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.function.saved_tests import MOST_TESTS, SavedTest
from functions_app.formats.schema.structure import shorten
from functions_app.formats.yaml.entries import append_entry
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits, size_text
from functions_app.outbound.http import only_reads
from functions_app.problems import has_errors
from functions_app.runtime.bodies import LONGEST_KEPT
from functions_app.runtime.differences import approval_field
from functions_app.runtime.found_credentials import FOUND_MARKER
from functions_app.runtime.made_up import (
    MadeUp,
    arguments_with_values,
    made_up_values,
    secrets_read_by,
    stored_secrets_of,
    with_values,
)
from functions_app.runtime.outputs import byte_size
from functions_app.runtime.past_store import has_cut_value
from functions_app.runtime.recorded_store import store_after, store_before
from functions_app.runtime.records import Recorded, cookies_in
from functions_app.runtime.saved_tests import run_tests

_LONGEST_REQUIRED_BODY = 1000
# Enough for a choice between two to fall both ways, as a rule.
_OTHER_SEEDS = range(1, 6)
# How much of a request's URL a test can insist on, from most to least.
_URL_FORMS = (
    r".*",  # All of it.
    r"[^?]*\??",  # Up to the query.
    r"[^?]*/",  # Up to the path's last segment.
    r"[^/]*//[^/?]*/?",  # Up to the path.
)
# A URL that could be sent starts with its scheme, or with the marker of a secret that held the scheme.
_SENDABLE_URL = re.compile(r"https?://|\[", re.IGNORECASE)
# Headers that nearly every server sends and few functions read.
_ROUTINE_HEADERS = re.compile(
    r"date|server|connection|keep-alive|vary|via|expires|alt-svc|cache-control|set-cookie|transfer-encoding"
    r"|content-(?:length|encoding|security-policy)|strict-transport-security|(?:access-control|cf)-.*"
)


class NotRecordable(Exception):
    """The run cannot become a test. The message says why, in a sentence for an admin."""


class StaleRun(NotRecordable):
    """The code has changed since the run, and a new run would do."""


@dataclass(frozen=True)
class _Fit:
    """How closely a test holds the function to its run."""

    # One of _URL_FORMS.
    url_form: str
    same_bodies: bool
    same_reply: bool
    same_store: bool


# Every fit, the closest first.
_FITS = [_Fit(*choices) for choices in product(_URL_FORMS, (True, False), (True, False), (True, False))]


def with_test(pair: Pair, run: Recorded, ran: Pair | None, libraries: Libraries = NO_LIBRARIES) -> Pair:
    """Gives the pair with the run as its last test.

    `ran` is the code that made the run, if it is known. `libraries` are those to try the test with.
    """
    without_tests = replace(ran or pair, tests="")
    test = _closest_passing_test(run, without_tests, libraries, is_its_code=ran is not None)
    saved_tests = check_pair(pair).tests
    if len(saved_tests) >= MOST_TESTS:
        raise NotRecordable(f"A function has at most {MOST_TESTS} saved tests. Remove one first.")
    # Written out and read back, so that it compares with the saved ones.
    for new_test in check_pair(_with_only(test, pair)).tests:
        _require_no_duplicate(new_test, saved_tests)
    test["name"] = _free_name(test["name"], taken={saved.name for saved in saved_tests})
    tests_file = append_entry(pair.tests, test)
    _require_room(before=pair.tests, after=tests_file)
    return replace(pair, tests=tests_file)


def _require_no_duplicate(new_test: SavedTest, saved_tests: Sequence[SavedTest]) -> None:
    for saved in saved_tests:
        if replace(new_test, name=saved.name) == saved:
            raise NotRecordable(f"This run is kept already, as the test “{saved.name}”.")


def _free_name(name: str, *, taken: Collection[str]) -> str:
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    return candidate


def _require_room(*, before: str, after: str) -> None:
    """Refuses a test that takes the tests file past its size limit."""
    if byte_size(after) <= limits().file_bytes:
        return
    needed = size_text(byte_size(after) - byte_size(before))
    limit = size_text(limits().file_bytes)
    if not before:
        raise NotRecordable(f"This run would take {needed} as a test, and a tests file holds {limit}.")
    used = size_text(byte_size(before))
    raise NotRecordable(
        f"This run would take {needed} as a test, and the tests file has used {used} of its {limit}. "
        "Remove a test, or keep a run with shorter answers."
    )


def _closest_passing_test(
    run: Recorded, pair: Pair, libraries: Libraries, *, is_its_code: bool
) -> JsonObject:
    """Gives the most exact test of the run that the code passes.

    That may be a loose one: the code may make up new ids each time, or the run may have lost its mail server.
    """
    _require_whole_answers(run)
    report = check_pair(pair, libraries)
    if report.definition is None or has_errors(report.problems):
        raise NotRecordable(f"{pair.name} has errors to mend first.")
    made_up = made_up_values(run, report.definition.parameters)
    all_code = "\n".join([pair.code, *report.libraries.values()])
    candidates = [_build_test(run, all_code, fit, made_up) for fit in _FITS]
    exact = candidates[0]
    _require_room(before="", after=_with_only(exact, pair).tests)
    if not is_its_code:
        _require_same_behaviour(exact, pair, libraries)
    for place, test in enumerate(candidates):
        if test not in candidates[:place] and not _differences(test, pair, libraries):
            return test
    if stored_secrets_of(run):
        raise NotRecordable(
            "The function does not repeat this run, so its test would fail at once. It may take a stored "
            "secret apart, and the run log masks that. Write the test by hand, with a made-up secret."
        )
    raise NotRecordable(
        "The function does not repeat this run, so its test would fail at once. "
        "Run it again, or write the test by hand."
    )


def _require_whole_answers(run: Recorded) -> None:
    if run.has_cut_answer:
        raise NotRecordable("An answer in this run was too large to keep whole. Write the test by hand.")
    if has_cut_value(run.trace):
        raise NotRecordable("A stored value in this run was too large to keep whole. Write the test by hand.")
    if run.lacks_binary_answer:
        raise NotRecordable(
            f"A binary answer in this run was not kept, as it is over {size_text(LONGEST_KEPT)} or holds "
            "a credential. Keep a run with a small file, or write the test by hand."
        )


def _require_same_behaviour(exact: JsonObject, pair: Pair, libraries: Libraries) -> None:
    """Refuses a run that the code no longer repeats.

    A random value differs in a new way with each seed. What always differs in one way is a change of code.
    """
    lasting = _differences(exact, pair, libraries)
    for seed in _OTHER_SEEDS:
        if lasting:
            lasting &= _differences(exact, pair, libraries, seed)
    if lasting:
        raise StaleRun("The code no longer does what it did in this run. Run it again, and keep that run.")


def _differences(
    test: JsonObject, pair: Pair, libraries: Libraries, seed: int = 0
) -> set[tuple[str, str | None]]:
    """Runs the test on the pair's code. Gives each thing that differs, with what was there instead."""
    pair = _with_only(test, pair)
    report = check_pair(pair, libraries)
    if has_errors(report.problems):
        return {("The test cannot be read.", None)}
    [outcome] = run_tests(pair, report, seed=seed)
    return {(difference.what, difference.actual) for difference in outcome.differences}


def _with_only(test: JsonObject, pair: Pair) -> Pair:
    return replace(pair, tests=append_entry("", test))


def _build_test(run: Recorded, code: str, fit: _Fit, made_up: MadeUp) -> JsonObject:
    """Builds the run's entry for a tests file."""
    # A test run redacts what is named like a secret, so the expected reply keeps those markers.
    redacted = {name for name in secrets_read_by(run) if is_secret_name(name)}
    redacted.update(stored_secrets_of(run))
    shown_in_reply = {name: value for name, value in made_up.items() if name not in redacted}
    expected = with_values(_expectation(run, fit), shown_in_reply)
    if _has_unknown_credential(expected):
        expected = _expectation(run, replace(fit, same_reply=False))
    if fit.same_store:
        expected |= _without_blanks({"store": store_after(with_values(run.trace, made_up))})
    arguments = arguments_with_values(run.arguments, made_up)
    return {
        "name": _test_name(arguments),
        "args": _test_arguments(arguments, run),
        **_surroundings(run, code, fit, made_up),
        "expect": expected,
    }


def _has_unknown_credential(value: Json) -> bool:
    """Says whether it has a marker that no made-up value can stand for, since the code made the value."""
    return FOUND_MARKER.search(str(value)) is not None


def _surroundings(run: Recorded, code: str, fit: _Fit, made_up: MadeUp) -> JsonObject:
    """Builds the fields of a test that stand in for the agent, the conversation and the world outside."""
    # Any other request was refused before it could leave.
    requests = [entry for entry in run.entries("request") if _SENDABLE_URL.match(entry["url"])]
    secrets = {name: made_up[name] for name in secrets_read_by(run)}
    fields = {
        **run.inputs,
        "variables": {**run.inputs.get("variables", {}), **secrets},
        "http": [
            _exchange(with_values(_without_masked_host(request), made_up), code, fit) for request in requests
        ],
        "search": _first_search_results(run),
        "mail_fails": any(mail["error"] for mail in run.entries("mail")),
        "store": store_before(run.trace),
        "approval": approval_field([entry["approved"] for entry in run.entries("approval")]),
    }
    surroundings: JsonObject = with_values(_without_blanks(fields), made_up)
    return surroundings


def _first_search_results(run: Recorded) -> list[JsonObject]:
    searches = run.entries("search")
    if not searches:
        return []
    results: list[JsonObject] = searches[0]["results"]
    return results


def _test_arguments(arguments: Json, run: Recorded) -> Json:
    """Gives the run's arguments, as JSON text if they were refused.

    A tests file would read 5 as "5" where the schema wants text, and the arguments would then be accepted.
    """
    error = run.result["error"] or {}
    were_refused = error.get("code") == "invalid_arguments"
    if were_refused and not isinstance(arguments, str):
        return json.dumps(arguments, ensure_ascii=False)
    return arguments


def _test_name(arguments: Json) -> str:
    """Names a test after its arguments, on one line: "with city Leeds, days 3"."""
    if not isinstance(arguments, dict) or not arguments:
        return "with no arguments"
    listed = ", ".join(f"{name} {value}" for name, value in arguments.items())
    words = f"with {listed}".split()
    return shorten(" ".join(words), 70)


def _without_masked_host(request: Mapping[str, Json]) -> Mapping[str, Json]:
    """Lets a request go to any URL if its host was masked, for holding a word that was also a credential."""
    origin = re.match(_URL_FORMS[-1], request["url"])
    if origin and FOUND_MARKER.search(origin[0]):
        return {**request, "url": "*"}
    return request


def _exchange(request: JsonObject, code: str, fit: _Fit) -> JsonObject:
    """Builds an entry under a test's `http` from a request in the trace."""
    required_body = _required_body(request, fit)
    was_answered = bool(request["status"])
    fields = {
        "method": request["method"],
        "url": _url_pattern(request["url"], fit),
        "request_contains": required_body,
        # An entry with `request_contains` is required without saying so.
        "required": was_answered and not required_body,
        "status": request["status"],
        "headers": _headers_worth_keeping(request["response_headers"], code),
        "body": request["response_body"],
    }
    if "response_base64" in request:
        fields |= {"body": None, "body_base64": request["response_base64"]}
    if not was_answered:
        fields["error"] = request["error"]
    fields = _without_blanks(fields)
    if request.get("may_have_arrived") is False and not only_reads(request["method"]):
        fields["arrived"] = False
    return fields


def _required_body(request: JsonObject, fit: _Fit) -> str | None:
    body = request["request_body"] or ""
    if fit.same_bodies and len(body) <= _LONGEST_REQUIRED_BODY and not _has_unknown_credential(body):
        return body
    return None


def _url_pattern(url: str, fit: _Fit) -> str:
    """Gives as much of the URL as the fit insists on, with * for any rest."""
    before_unknown_credential = FOUND_MARKER.split(url)[0]
    start = re.match(fit.url_form, before_unknown_credential)
    if start is None or start[0] == url:
        return url
    return f"{start[0]}*"


def _headers_worth_keeping(headers: Mapping[str, str], code: str) -> JsonObject:
    """Leaves out the routine headers, except those that the code names in quotes or that a retry reads."""
    needed = set(re.findall(r"(?<=['\"])[\w-]+(?=['\"])", code))
    if "set_cookies" in needed:
        needed.add("set-cookie")
    if not headers.get("retry-after", "0").isdecimal():
        needed.add("date")
    kept: JsonObject = {
        name: value
        for name, value in headers.items()
        if name in needed or not _ROUTINE_HEADERS.fullmatch(name)
    }
    cookies = cookies_in(kept)
    if len(cookies) > 1:
        kept["set-cookie"] = cookies
    return kept


def _expectation(run: Recorded, fit: _Fit) -> JsonObject:
    """Builds a test's `expect`."""
    error = run.result["error"]
    ending: JsonObject = {"ok": True}
    if error:
        ending = {"ok": False, "error": error["code"]}
    if not fit.same_reply:
        return ending
    if _has_own_reply(run):
        ending["reply"] = run.own_reply
    for entry in run.entries("background"):
        ending["early_reply"] = entry["text"]
    if questions := [entry["text"] for entry in run.entries("approval")]:
        ending["approval_contains"] = questions
    if error:
        return ending
    return ending | _sent_texts(run)


def _has_own_reply(run: Recorded) -> bool:
    """Says whether the reply is the function's, and not the console's words for a failure or a question."""
    error = run.result["error"]
    if error:
        return bool(error["code"] == FUNCTION_FAILED)
    return all(entry["approved"] for entry in run.entries("approval"))


def _sent_texts(run: Recorded) -> JsonObject:
    mail_parts = [part for mail in run.entries("mail") for part in _mail_parts(mail)]
    texts = [message["text"] for message in run.result["messages"] if message["kind"] == "message"]
    return _without_blanks({"mail_contains": mail_parts, "message_contains": texts})


def _mail_parts(mail: Mapping[str, Json]) -> list[str]:
    """Gives the texts by which `mail_contains` knows a mail in the trace."""
    parts = [mail["subject"]]
    if "sender_name" in mail:
        parts.append(f"From: {mail['sender_name']}")
    parts += [f"Cc: {address}" for address in mail.get("cc", ())]
    return parts + [f"Attachment: {each['name']}" for each in mail.get("attachments", ())]


def _without_blanks(fields: JsonObject) -> JsonObject:
    return {name: value for name, value in fields.items() if value}
