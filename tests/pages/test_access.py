"""First run, signing in, roles and strangers. test_every_route.py walks all the routes."""

import re

import pytest
from django.core import signing
from django.core.cache import cache
from django.test import Client

from console.pages.accounts.first_run import SALT, setup_path
from functions_app.actions.agents import create_agent
from functions_app.actions.bundled_functions import load_bundled_functions
from functions_app.actions.functions import save_function
from functions_app.models import Service, User
from tests.support.cast import HTMX, PASSWORD, make_pair

SETUP = {"email": "First@Example.com", "password": PASSWORD, "service_name": "Acme", "with_sample": "on"}
READS = ["/functions/", "/functions/greet/", "/agents/", "/agents/support/"]
READS += ["/agents/support/variables/", "/settings/members/"]
FORMS = [
    f"/functions/{page}/" for page in ("-/new", "-/upload", "greet/clone", "greet/rename", "greet/delete")
]
FORMS += ["/agents/-/new/", "/agents/support/delete/", "/agents/support/variables/paste/"]
FORMS += ["/settings/members/invite/", "/settings/audit/"]


@pytest.fixture
def scene(cast):
    save_function(cast.editor.actor, pair=make_pair())
    create_agent(cast.editor.actor, name="Support", functions=["greet"])
    return cast


def sign_in(client, password=PASSWORD, **more):
    return client.post("/accounts/login/", {"login": "Editor@example.com", "password": password, **more})


def test_the_first_run_link_works_once(db, client):
    load_bundled_functions()
    link = setup_path()
    assert "Sample assistant" in client.post(link, SETUP, follow=True).text
    assert Client().post(link, {**SETUP, "email": "second@example.com"}).status_code == 404
    assert list(User.objects.values_list("email", "is_platform_admin")) == [("first@example.com", True)]


def test_a_cut_or_foreign_first_run_link_creates_nobody(db, client):
    foreign = signing.dumps("", key="another console's key", salt=SALT)
    for link in (setup_path()[:-4] + "/", f"/setup/{foreign}/", "/setup/x/"):
        response = client.post(link, SETUP)
        assert (response.status_code, "Restart the server" in response.text) == (404, True)
    assert not User.objects.exists()


def test_a_weak_first_password_is_refused_and_the_rest_is_kept(db, client):
    page = client.post(setup_path(), {**SETUP, "password": "q~7~q"}).text
    assert "too short" in page and 'value="Acme"' in page and "q~7~q" not in page
    assert not Service.objects.exists()


def test_signing_in_leads_back_to_the_page_but_never_to_another_site(cast):
    assert Client().get("/s/acme/agents/").url == "/accounts/login/?next=/s/acme/agents/"
    assert sign_in(Client(), next="/s/acme/agents/").url == "/s/acme/agents/"
    assert sign_in(Client(), next="https://elsewhere.example/").url == "/"


def test_wrong_passwords_lock_the_account_for_a_while(cast, client):
    cache.clear()
    assert all("not correct" in sign_in(client, "wrong").text for _ in range(5))
    assert "Too many failed login attempts" in sign_in(client).text
    cache.clear()
    assert sign_in(client).status_code == 302


def test_nobody_can_sign_up(cast, client):
    assert client.get("/accounts/signup/").status_code == 404
    assert "sign up" not in client.get("/accounts/login/").text.lower()


def test_a_signed_out_script_is_told_so_and_not_redirected(scene, client):
    assert client.post("/s/acme/functions/greet/save/", headers=HTMX).status_code == 401


def test_a_viewer_is_offered_no_form(scene):
    shown = "".join(scene.viewer.page(path) for path in READS)
    assert [path for path in FORMS if path in shown] == []


def test_a_stranger_cannot_name_our_agent_in_a_form(scene):
    response = scene.stranger.send("/functions/greet/run/", vars(make_pair()), agent="support")
    assert response.status_code == 404


def test_an_error_page_leads_to_its_section_if_the_user_may_open_that(scene):
    def ways_on(person, path):
        return re.findall(r'<a [^>]*href="(.*?)"', person.get(path).text)

    assert ways_on(scene.viewer, "/s/acme/agents/gone/playground/") == ["/s/acme/agents/", "/"]
    assert ways_on(scene.viewer, "/s/acme/settings/audit/") == ["/s/acme/settings/", "/"]
    assert ways_on(scene.owner, "/platform/services/gone/rename/") == ["/platform/", "/"]
    assert ways_on(scene.stranger, "/s/acme/agents/support/") == ways_on(scene.viewer, "/platform/") == ["/"]


def test_a_second_service_of_one_name_gets_its_own_address(cast):
    assert cast.owner.post("/platform/services/new/", {"name": "Acme"}).url == "/s/acme-2/functions/"
