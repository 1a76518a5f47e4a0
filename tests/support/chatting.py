"""An agent to chat with, and what the playground's script posts."""

import html

from functions_app.actions.agents import create_agent
from functions_app.actions.functions import save_function
from functions_app.models import Chat
from tests.support.cast import HTMX
from tests.support.model_server import scripted_model
from tests.support.streams import json_lines

KEY = "sk-model-0123456789"
PAGE = "/agents/support/playground/"


def make_agent(cast, *pairs):
    for pair in pairs:
        save_function(cast.editor.actor, pair=pair, base_revision=0)
    names = [pair.name for pair in pairs]
    return create_agent(cast.editor.actor, name="Support", prompt="Be brief.", functions=names)


def save_model(cast, url, **fields):
    return cast.owner.post("/platform/model/", {"base_url": url, "model": "small", **fields})


def use_model(cast, server, turns, key=KEY, provider=None, **fields):
    assert save_model(cast, f"{server.url}/v1", key=key, **fields).status_code == 302
    return scripted_model(server, turns, provider)


def post(person, verb, **fields):
    chat = Chat.objects.filter(user=person.user).first()
    fields = {"conversation": chat.conversation if chat else "", **fields}
    return person.post(f"{person.home}{PAGE}{verb}/", fields, headers=HTMX)


def stream(person, verb, **fields):
    """All that the page is sent, with entities read."""
    response = post(person, verb, **fields)
    assert response.status_code == 200, response.content.decode()
    lines = json_lines(response)
    return html.unescape("".join(line.get("html") or line["error"]["message"] for line in lines))


def say(person, text="Hello"):
    return stream(person, "say", text=text, ask="on")
