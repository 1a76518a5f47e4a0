"""An agent that is both set up and called through the API."""

import pytest


class Desk:
    """The agent `desk`, through the API."""

    def __init__(self, served, slug="desk"):
        self.api, self.path = served.api, f"/agents/{slug}"

    def put(self, status=200, **body):
        response = self.api("PUT", self.path, json=body)
        assert response.status_code == status, response.text
        return response.json()

    def script(self, pair):
        body = {"code": pair.code, "definition": pair.definition}
        assert self.api("PUT", f"/functions/{pair.name}", json=body).status_code == 200

    def connect(self, provider):
        assert self.api("POST", f"{self.path}/connections", json=provider.connection()).is_success

    def call(self, name, arguments=None, conversation="c1", **more):
        body = {"name": name, "arguments": arguments or {}, "conversation": conversation, **more}
        response = self.api("POST", f"{self.path}/calls", json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def tools(self, conversation="c1", **more):
        return self.api("GET", f"{self.path}/tools", params={"conversation": conversation, **more}).json()

    def names(self, conversation="c1", **more):
        return [tool["name"] for tool in self.tools(conversation, **more)["tools"]]

    def trace(self, result):
        return self.api("GET", f"/runs/{result['run_id']}").json()["trace"]


@pytest.fixture
def desk(served):
    return Desk(served)
