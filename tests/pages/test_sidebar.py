"""Which service the sidebar shows, and telling apart those that share a name."""

import re

import pytest

from functions_app.actions.actors import OPERATOR
from functions_app.actions.agents import create_agent
from functions_app.actions.services import create_service, delete_service
from tests.support.cast import HTMX
from tests.support.visiting import sign_in


def service_at(person, path):
    return re.search(r'href="/s/([\w-]+)/knowledge/"', person.get(path, follow=True).text)[1]


@pytest.mark.parametrize("path", ["/", "/accounts/", "/platform/", "/platform/functions/"])
def test_a_page_of_no_service_shows_the_last_one_in_any_browser(cast, path):
    cast.owner.get("/s/globex/agents/")
    assert service_at(cast.owner, path) == service_at(sign_in("owner@example.com"), path) == "globex"


def test_only_opening_a_page_counts(cast):
    cast.owner.get("/s/globex/agents/")
    cast.owner.get("/s/acme/functions/", headers=HTMX)
    cast.owner.get("/s/acme/agents/missing/")
    assert service_at(cast.owner, "/accounts/") == "globex"


def test_a_service_that_is_gone_or_out_of_reach_is_passed_over(cast):
    cast.editor.cookies["airscript_tab"] = f"{cast.editor.user.pk}:globex"
    assert service_at(cast.editor, "/accounts/") == "acme"
    cast.owner.get("/s/globex/agents/")
    delete_service(OPERATOR, slug="globex")
    assert service_at(cast.owner, "/accounts/") == "acme"


def test_the_tab_of_someone_who_has_signed_out_does_not_count(cast):
    cast.owner.get("/s/globex/agents/")
    cast.owner.cookies["airscript_tab"] = f"{cast.editor.user.pk}:acme"
    assert service_at(cast.owner, "/") == "globex"


def test_only_services_that_share_a_name_show_their_slugs(cast):
    create_service(OPERATOR, name="ACME")
    page = cast.owner.get("/accounts/").text
    assert set(re.findall(r'<code class="muted">(.*?)</code>', page)) == {"acme", "acme-2"}
    assert "Invite someone to ACME (acme-2)" in cast.owner.get("/s/acme-2/settings/members/invite/").text
    filters = cast.owner.get("/platform/audit/").text
    assert ">Acme (acme)</option>" in filters and ">Globex</option>" in filters


def test_only_agents_that_share_a_name_in_one_service_show_their_slugs(cast):
    for name in ("Support", "Support", "Sales"):
        create_agent(cast.editor.actor, name=name)
    create_agent(cast.stranger.actor, name="Sales")
    assert re.findall(r'<code class="muted">(.*?)</code>', cast.editor.page("/agents/")) == [
        "support",
        "support-2",
    ]
    assert "Delete Support (support-2)?" in cast.editor.page("/agents/support-2/delete/")
    assert "Delete Sales?" in cast.editor.page("/agents/sales/delete/")
