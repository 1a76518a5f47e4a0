"""Setting an agent up and calling it, all through the API."""

import json
import time

from tests.support.cast import make_pair

CALLS = "/agents/desk/calls"
STREAM = {"Accept": "text/event-stream"}


def files(pair):
    return {"code": pair.code, "definition": pair.definition}


def offer(served, *pairs):
    """Gives the agent `desk` these functions, or else `greet`."""
    pairs = pairs or [make_pair()]
    for pair in pairs:
        response = served.api("PUT", f"/functions/{pair.name}", json=files(pair))
        assert response.status_code == 200, response.text
    served.api("PUT", "/agents/desk", json={"functions": [pair.name for pair in pairs]}).raise_for_status()


def call(served, name="greet", headers=None, **fields):
    response = served.api("POST", CALLS, json={"name": name, "arguments": {}, **fields}, headers=headers)
    assert response.status_code == 200, response.text
    return response.json()


def stream(served, name="greet"):
    headers = {"Authorization": f"Bearer {served.key}", **STREAM}
    return served.client.stream("POST", CALLS, json={"name": name}, headers=headers)


def events(response):
    for line in response.iter_lines():
        field, _, value = line.partition(": ")
        if field == "event":
            name = value
        elif field == "data":
            yield name, json.loads(value)


def refusal(response):
    """The status and message of an error, which must have the API's shape."""
    body = response.json()
    assert (set(body), set(body["error"])) == ({"error", "problems"}, {"code", "message"}), body
    return response.status_code, body["error"]["message"]


def eventually(condition, seconds=20, pause=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        pause()
    return result
