"""Making real calls through the API, and replaying them there."""

from tests.support.cast import make_pair


def install(desk, body, name="greet", agent=None, **properties):
    """Saves the function, and gives the agent only that."""
    desk.script(make_pair(name, body, **properties))
    desk.put(functions=[name], **(agent or {}))


def replay(ask, body, name="greet", **fields):
    """`ask` is `served.api` or `served.platform`, and `body` the inside of the new run()."""
    response = ask("POST", f"/functions/{name}/replay", json={"code": make_pair(name, body).code, **fields})
    assert response.status_code == 200, response.text
    return response.json()


def counts(report):
    return report["same"], len(report["changed"]), len(report["not_replayable"])


def only_change(report):
    assert counts(report) == (0, 1, 0), report
    return report["changed"][0]


def only_reason(report):
    assert counts(report) == (0, 0, 1), report
    return report["not_replayable"][0]["reason"]


def whats(change):
    return [difference["what"] for difference in change["differences"]]


def set_variable(served, name, **fields):
    response = served.api("PUT", f"/agents/desk/variables/{name}", json=fields)
    assert response.status_code == 200, response.text
