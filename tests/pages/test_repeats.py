"""A form that is sent twice does its work once."""

import re
import socket
import threading
from urllib.parse import urlencode, urlsplit

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from console.pages.agents import overview as agent_pages
from functions_app.actions.agents import create_agent
from functions_app.models import (
    Agent,
    ApiKey,
    Connection,
    Document,
    Function,
    Invitation,
    Role,
    Service,
)
from tests.support.cast import HTMX

NEW_AGENT = "/s/acme/agents/-/new/"


def opened(person, url):
    """The field that tells this showing of the form from the next."""
    return {
        "csrfmiddlewaretoken": re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', person.get(url).text)[1]
    }


@pytest.mark.parametrize(
    ("url", "fields", "model"),
    [
        (NEW_AGENT, {"name": "Support"}, Agent),
        ("/platform/services/new/", {"name": "Initech"}, Service),
        ("/s/acme/knowledge/paste/", {"title": "Prices", "text": "Low."}, Document),
        ("/s/acme/functions/-/new/", {"name": "greet", "description": "Greets."}, Function),
    ],
)
def test_a_repeat_leads_where_the_first_led(cast, url, fields, model):
    before, form = model.objects.count(), opened(cast.owner, url) | fields
    first, second = (cast.owner.post(url, form) for _ in range(2))
    assert first.url == second.url and model.objects.count() == before + 1


def test_a_repeat_connects_once(cast, calcom):
    create_agent(cast.admin.actor, name="Support")
    url = "/s/acme/agents/support/integrations/new/calcom/"
    form = opened(cast.admin, url) | calcom.values()
    assert cast.admin.post(url, form).url == cast.admin.post(url, form).url
    assert Connection.objects.count() == 1


def test_an_upload_is_a_repeat_only_if_its_file_is_the_same(cast):
    url = "/s/acme/knowledge/upload/"
    form = opened(cast.editor, url)
    for text in (b"Low.", b"Low.", b"Big."):
        cast.editor.post(url, form | {"uploads": SimpleUploadedFile("prices.txt", text)})
        # So that the next is no namesake, which would be asked about.
        Document.objects.update(title="Old", file_name="")
    assert sorted(Document.objects.values_list("text", flat=True)) == ["Big.", "Low."]


@pytest.mark.parametrize(
    ("url", "fields", "model"),
    [
        ("/s/acme/settings/keys/new/", {"name": "Website", "scope": "call"}, ApiKey),
        (
            "/s/acme/settings/members/invite/",
            {"email": "new@example.com", "role": Role.EDITOR.value},
            Invitation,
        ),
    ],
)
def test_what_is_shown_once_is_neither_made_again_nor_kept(cast, url, fields, model):
    form = opened(cast.admin, url) | fields
    shown = re.search(r"<pre id=[^>]*>(.*?)</pre>", cast.admin.post(url, form).text)[1]
    digests = list(model.objects.values_list("digest"))
    again = cast.admin.post(url, form)
    assert again.status_code == 409 and "it worked" in again.text and shown not in again.text
    assert list(model.objects.values_list("digest")) == digests


def test_opening_the_form_again_makes_a_namesake(cast):
    for _ in range(2):
        cast.editor.post(NEW_AGENT, opened(cast.editor, NEW_AGENT) | {"name": "Support"})
    assert list(Agent.objects.values_list("slug", flat=True)) == ["support", "support-2"]


def test_a_refused_form_can_be_sent_again(cast):
    headers, fields = HTMX | {"Page-Id": "refused"}, {"name": "Support", "functions": ["greet"]}
    assert "was deleted" in cast.editor.post(NEW_AGENT, fields, headers=headers).text
    cast.editor.send("/functions/-/new/", name="greet", description="Greets.")
    answers = [cast.editor.post(NEW_AGENT, fields, headers=headers) for _ in range(2)]
    assert {answer["HX-Redirect"] for answer in answers} == {"/s/acme/agents/support/"}


def test_a_repeat_waits_for_a_first_sending_that_the_browser_has_dropped(cast, served, monkeypatch):
    started, repeated = threading.Event(), threading.Event()

    def slowly(*arguments, **fields):
        started.set()
        assert repeated.wait(30)
        return create_agent(*arguments, **fields)

    monkeypatch.setattr(agent_pages, "create_agent", slowly)
    # A repeat that finds the first under way rests before it looks again.
    monkeypatch.setattr("console.repeats.sleep", lambda _: repeated.set())
    body = urlencode(opened(cast.editor, NEW_AGENT) | {"name": "Support"})
    headers = {
        "Cookie": "; ".join(f"{name}={each.value}" for name, each in cast.editor.cookies.items()),
        "Content-Type": "application/x-www-form-urlencoded",
        "Content-Length": str(len(body)),
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    with socket.create_connection(("127.0.0.1", urlsplit(served.url).port)) as dropped:
        dropped.sendall(f"POST {NEW_AGENT} HTTP/1.1\r\nHost: 127.0.0.1\r\n{head}\r\n{body}".encode())
        assert started.wait(30)
    answer = served.client.post(served.url + NEW_AGENT, content=body, headers=headers)
    assert answer.headers["Location"] == "/s/acme/agents/support/"
    assert Agent.objects.count() == 1
