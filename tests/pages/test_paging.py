"""Every list with numbered pages links to the next page and back."""

import html
import re

import pytest

from console.pages.functions import deleted as deleted_functions
from console.pages.functions import history
from console.pages.functions import listing as function_list
from console.pages.knowledge import documents
from console.pages.platform import users
from functions_app.actions.deleting import delete_function
from functions_app.actions.functions import save_function
from functions_app.actions.knowledge import add_document
from tests.support.cast import make_pair


@pytest.fixture
def handbook(cast, monkeypatch):
    """One of the documents, once every list has several pages."""
    for module in (deleted_functions, function_list, history, documents, users):
        monkeypatch.setattr(module, "PAGE_SIZE", 1)
    actor = cast.admin.actor
    for name in ("greet", "wave", "gone", "lost"):
        save_function(actor, pair=make_pair(name))
    save_function(actor, pair=make_pair("greet", 'air.reply_to_llm("hi")'), base_revision=1)
    for name in ("gone", "lost"):
        delete_function(actor, name=name)
    add_document(actor, title="Hours", text="We open at nine.")
    return add_document(actor, title="Handbook", text="# Returns\n\nIn a month.\n\n# Post\n\nIt is free.")


@pytest.mark.parametrize(
    "address",
    [
        "/s/acme/functions/",
        "/s/acme/functions/greet/history/",
        "/s/acme/functions/-/deleted/",
        "/s/acme/knowledge/",
        "/s/acme/knowledge/{document}/",
        "/platform/functions/",
        "/platform/users/",
    ],
)
def test_links_lead_to_the_next_page_and_back(cast, handbook, address):
    def opened(query=""):
        return cast.owner.get(address.format(document=handbook.pk) + query).content.decode()

    def followed(page, label):
        [link] = re.findall(f'href="([^"]+)">{label}<', page)
        return opened(html.unescape(link))

    second = followed(opened(), "Next")
    assert "2\N{EN DASH}2 of" in second
    assert "1\N{EN DASH}1 of" in followed(second, "Previous")
