"""Sends the requests of `push` and `pull` to the console at AIRSCRIPT_URL."""

import argparse
import os
from dataclasses import dataclass
from typing import Any

import httpx2

from console.cli import UsageError
from functions_app.airscript.libraries import library_file
from functions_app.formats.service.agent_checks import SLUG
from functions_app.json_types import JsonObject
from functions_app.outbound.proxies import UnusableProxy, client_for
from functions_app.problems import Problem

# A push runs every changed function's tests.
PATIENCE_SECONDS = 600


class Refusal(Exception):
    """The console could not be reached, or said no."""

    def __init__(self, message: str, problems: list[Problem] | None = None) -> None:
        super().__init__(message)
        self.problems = problems or []


def add_target_arguments(parser: argparse.ArgumentParser) -> None:
    target = parser.add_mutually_exclusive_group()
    target.add_argument("--service", type=_slug, metavar="SLUG", help="which service, for a platform key")
    target.add_argument("--platform", action="store_true", help="the globals; this needs a platform key")


def _slug(text: str) -> str:
    # A blank one, as from an unset variable in CI, must not pass for the key's own service.
    if not SLUG.fullmatch(text):
        raise argparse.ArgumentTypeError(
            f"{text!r} is no slug. Give what follows /s/ in the service's address"
        )
    return text


@dataclass(frozen=True)
class Remote:
    """What a command works on: the service that it names, the platform, or else its key's own service."""

    service: str | None
    platform: bool

    def ask_for_bundle(self, method: str, **options: Any) -> JsonObject:
        """Calls the bundle's route and gives its answer, or raises Refusal. `options` go to httpx2."""
        response = self._request(method, "bundle", **options)
        try:
            return _answer(response, expected={"files", "created"})
        except Refusal as refusal:
            raise Refusal(f"{refusal}{self._advice(response)}", refusal.problems) from None

    def ask_for_known_paths(self) -> list[str]:
        """Gives the paths of the console's files and of the global libraries, or raises Refusal."""
        paths = list(self.ask_for_bundle("GET", params={"dry_run": True})["files"])
        after = ""
        while True:
            response = self._request("GET", "libraries", params={"after": after})
            if response.status_code == 404:
                # An older console has no libraries.
                return paths
            answer = _answer(response, expected={"items"})
            paths += [library_file(item["name"]) for item in answer["items"]]
            if not answer["next"]:
                return paths
            after = answer["items"][-1]["name"]

    def _request(self, method: str, route: str, **options: Any) -> httpx2.Response:
        url = _setting("AIRSCRIPT_URL").rstrip("/").removesuffix("/api/v1")
        key = _setting("AIRSCRIPT_API_KEY")
        if not url.startswith(("http://", "https://")):
            raise UsageError("AIRSCRIPT_URL must look like https://console.example.com.")
        headers = {"Authorization": f"Bearer {key}"}
        if self.service:
            headers["X-Service"] = self.service
        if self.platform:
            route = f"platform/{route}"
        try:
            with client_for(url, httpx2.Client, httpx2.HTTPTransport) as client:
                address = f"{url}/api/v1/{route}"
                return client.request(method, address, headers=headers, timeout=PATIENCE_SECONDS, **options)
        except UnusableProxy as error:
            raise Refusal(f"Nothing was sent. {error}") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            raise Refusal(f"No answer came from AIRSCRIPT_URL: {error}") from None

    def _advice(self, response: httpx2.Response) -> str:
        """Says which option would mend a refusal, since the console's own words are about HTTP."""
        status = response.status_code
        if status == 403 and self.platform:
            return " Put one in AIRSCRIPT_API_KEY, or leave out --platform."
        if status == 404 and self.platform:
            return " The console may be too old for --platform."
        if status in (403, 404) and self.service:
            return f" Check --service {self.service} and AIRSCRIPT_API_KEY."
        if status == 422 and "X-Service" in response.text and not (self.service or self.platform):
            return " Add --service SLUG, or --platform for the globals."
        return ""


def problems_in(answer: JsonObject) -> list[Problem]:
    return [Problem(**fields) for fields in answer.get("problems", ())]


def _setting(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not (value and value.isascii() and value.isprintable()):
        raise UsageError(
            f"Set {name}. AIRSCRIPT_URL is the console's address, "
            "and AIRSCRIPT_API_KEY a key with the scope manage, or a platform key."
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
