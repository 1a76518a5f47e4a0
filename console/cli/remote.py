"""The console that `push` and `pull` talk to."""

import os
from typing import Any

import httpx2

from console.cli import UsageError
from functions_app.problems import Problem

# A push runs every changed function's tests.
PATIENCE_SECONDS = 600


class Refusal(Exception):
    """The console could not be reached, or said no."""

    def __init__(self, message: str, problems: list[Problem] | None = None) -> None:
        super().__init__(message)
        self.problems = problems or []


def ask_for_bundle(method: str, **options: Any) -> dict[str, Any]:
    url, key = _setting("AIRSCRIPT_URL").rstrip("/").removesuffix("/api/v1"), _setting("AIRSCRIPT_API_KEY")
    if not url.startswith(("http://", "https://")):
        raise UsageError("AIRSCRIPT_URL must look like https://console.example.com.")
    headers = {"Authorization": f"Bearer {key}"}
    try:
        response = httpx2.request(
            method, f"{url}/api/v1/bundle", headers=headers, timeout=PATIENCE_SECONDS, **options
        )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Refusal(f"No answer came from AIRSCRIPT_URL: {error}") from None
    return _answer(response)


def _setting(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not (value and value.isascii() and value.isprintable()):
        raise UsageError(
            f"Set {name}. AIRSCRIPT_URL is the console's address, "
            "and AIRSCRIPT_API_KEY a key with the scope manage."
        )
    return value


def _answer(response: httpx2.Response) -> dict[str, Any]:
    try:
        answer = dict(response.json())
        if response.is_success and ("files" in answer or "created" in answer):
            return answer
        refusal = Refusal(answer["error"]["message"], [Problem(**each) for each in answer["problems"]])
    except (ValueError, LookupError, TypeError):
        status = response.status_code
        refusal = Refusal(f"The answer (status {status}) is not the console's. Check AIRSCRIPT_URL.")
    raise refusal
