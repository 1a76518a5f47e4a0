"""Sends the requests of `push` and `pull` to the console at AIRSCRIPT_URL."""

import os
from typing import Any

import httpx2

from console.cli import UsageError
from functions_app.airscript.libraries import library_file
from functions_app.json_types import JsonObject
from functions_app.problems import Problem

# A push runs every changed function's tests.
PATIENCE_SECONDS = 600


class Refusal(Exception):
    """The console could not be reached, or said no."""

    def __init__(self, message: str, problems: list[Problem] | None = None) -> None:
        super().__init__(message)
        self.problems = problems or []


def ask_for_bundle(method: str, **options: Any) -> JsonObject:
    """Calls /api/v1/bundle and gives its answer, or raises Refusal. `options` go to httpx2."""
    return _answer(_request(method, "bundle", **options), expected={"files", "created"})


def ask_for_library_paths() -> list[str]:
    """Gives the path in a folder of each library that counts in the service, or raises Refusal."""
    names = []
    after = ""
    while True:
        response = _request("GET", "libraries", params={"after": after})
        if response.status_code == 404:
            # An older console has no libraries.
            return []
        answer = _answer(response, expected={"items"})
        names += [item["name"] for item in answer["items"]]
        if not answer["next"]:
            return [library_file(name) for name in names]
        after = names[-1]


def _request(method: str, route: str, **options: Any) -> httpx2.Response:
    url = _setting("AIRSCRIPT_URL").rstrip("/").removesuffix("/api/v1")
    key = _setting("AIRSCRIPT_API_KEY")
    if not url.startswith(("http://", "https://")):
        raise UsageError("AIRSCRIPT_URL must look like https://console.example.com.")
    headers = {"Authorization": f"Bearer {key}"}
    try:
        return httpx2.request(
            method, f"{url}/api/v1/{route}", headers=headers, timeout=PATIENCE_SECONDS, **options
        )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Refusal(f"No answer came from AIRSCRIPT_URL: {error}") from None


def problems_in(answer: JsonObject) -> list[Problem]:
    return [Problem(**fields) for fields in answer.get("problems", ())]


def _setting(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not (value and value.isascii() and value.isprintable()):
        raise UsageError(
            f"Set {name}. AIRSCRIPT_URL is the console's address, "
            "and AIRSCRIPT_API_KEY a key with the scope manage."
        )
    return value


def _answer(response: httpx2.Response, *, expected: set[str]) -> JsonObject:
    """Gives the answer if it has one of the expected fields, or raises Refusal."""
    try:
        answer = dict(response.json())
        if response.is_success and answer.keys() & expected:
            return answer
        refusal = Refusal(answer["error"]["message"], problems_in(answer))
    except (ValueError, LookupError, TypeError):
        status = response.status_code
        refusal = Refusal(f"The answer (status {status}) is not the console's. Check AIRSCRIPT_URL.")
    raise refusal
