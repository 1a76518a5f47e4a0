"""The pages that show a failed call say when it may have acted."""

import pytest

from functions_app.models import Draft, Run
from tests.support.cast import make_pair
from tests.support.chatting import PAGE, make_agent, stream

NOTICE = "This call may have acted."


@pytest.fixture
def pairs(cast, web_server):
    """Two functions of the playground's agent, which fail after a POST and after a GET."""
    url = web_server().url
    order = make_pair("order", f'await air.http_post("{url}/orders")\nair.reply_to_llm(1 / 0)')
    look = make_pair("look", f'await air.http_get("{url}/orders")\nair.reply_to_llm(1 / 0)')
    make_agent(cast, order, look)
    return {"order": order, "look": look}


@pytest.mark.parametrize(("name", "acted"), [("order", True), ("look", False)])
def test_the_playground_the_run_page_and_the_editor_say_it(cast, pairs, name, acted):
    assert ("May have acted" in stream(cast.editor, "call", name=name)) == acted
    assert (NOTICE in cast.editor.page(PAGE)) == acted
    assert (NOTICE in cast.editor.page(f"/runs/{Run.objects.get().run_id}/")) == acted
    assert (NOTICE in cast.editor.edit("run", pairs[name], arguments="{}")["panels"]["result"]) == acted


def test_such_a_run_can_be_kept_as_a_test(cast, pairs):
    stream(cast.editor, "call", name="order")
    cast.editor.send(f"/runs/{Run.objects.get().run_id}/keep-as-test/")
    assert "error: script_error" in str(Draft.objects.values().get())


@pytest.mark.parametrize("name", ["order", "look"])
def test_a_run_from_an_earlier_release_still_opens(cast, served, pairs, name):
    stream(cast.editor, "call", name=name)
    run = Run.objects.get()
    del run.result["error"]["may_have_acted"]
    run.result.pop("recorded", None)
    run.save()
    assert "ZeroDivisionError" in cast.editor.page(f"/runs/{run.run_id}/")
    assert "ZeroDivisionError" in cast.editor.page(PAGE)
    result = served.api("GET", f"/runs/{run.run_id}").json()["result"]
    assert result["error"]["code"] == "script_error"
