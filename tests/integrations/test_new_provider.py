"""A further provider is one module: the one in docs/integrations.md."""

import re
import sys

import pytest

from functions_app import integrations
from tests.support.connected_desk import action_entry
from tests.support.paths import DOCS
from tests.support.servers import Reply

MANUAL = DOCS / "integrations.md"


@pytest.fixture
def stockroom(tmp_path, monkeypatch, web_server):
    source = re.search(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    (tmp_path / "stockroom.py").write_text(source, encoding="utf-8")
    monkeypatch.setattr(integrations, "__path__", [*integrations.__path__, str(tmp_path)])
    integrations.discover(integrations.__path__)
    server = web_server()
    answers = {"/me": {"name": "Main depot"}, "/stock": {"count": 4}}
    server.route("*", lambda r: answers[r.path] if r.headers["X-Token"] == "token-1234" else Reply("", 401))
    yield server
    del integrations.PROVIDERS["stockroom"], integrations.ACTIONS["stockroom.count"]
    del sys.modules["functions_app.integrations.stockroom"]


def test_a_new_module_reaches_the_page_the_api_and_the_model(stockroom, desk, cast):
    assert "Connect Stockroom" in cast.admin.page("/agents/desk/integrations/")
    cast.admin.send("/agents/desk/integrations/new/stockroom/", url=stockroom.url, token="token-1234")
    assert "Main depot" in cast.admin.page("/agents/desk/integrations/")

    (listed,) = desk.api("GET", "/agents/desk/connections").json()["items"]
    assert listed["url"] == stockroom.url and "token" not in listed
    assert desk.api("PUT", f"/agents/desk/connections/{listed['id']}", json={"token": "x"}).status_code == 422
    assert "For stockroom: Token" in desk.api("GET", "/openapi.json").text

    desk.declare(action_entry("stockroom.count"))
    assert desk.reply("count", sku="A-1") == "4 in stock."
