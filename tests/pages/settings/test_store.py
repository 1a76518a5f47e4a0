"""Browsing and deleting the store's entries, under Settings and through the API."""

import re

import pytest
from django.utils import timezone

from functions_app.models import AuditEntry, Service, StoredValue
from tests.support.api_agent import call, offer, refusal
from tests.support.cast import make_pair
from vault.models import Secret

ANN = "+1 (415) 555-0100"
SESSION = "session-7c1e95d2"
FILL = """\
await air.store.set("<b>note</b>", {"name": "Zoë \\"Z\\" Müller", "tags": [None]}, scope="caller", ttl=600)
await air.store.set("session", "session-" + "7c1e95d2", secret=True)
await air.store.set("rate", 1.5, scope="service")
await air.store.increment("tries", scope="caller")"""
MANY = 'for number in range(55):\n    await air.store.set(f"page{number}", number)'


@pytest.fixture
def filled(served):
    offer(served, make_pair("fill", FILL), make_pair("many", MANY))
    assert call(served, "fill", caller=ANN)["ok"]
    return {row.key: row.pk for row in StoredValue.objects.all()}


def keys_on(page):
    return re.findall('aria-label="Delete (.*?)"', page)


def keys_of(served, query=""):
    return [entry["key"] for entry in served.api("GET", f"/store?{query}").json()["items"]]


def test_an_admin_finds_entries_and_sees_all_but_a_secret(cast, served, filled):
    note = "&lt;b&gt;note&lt;/b&gt;"
    for query, keys in {
        "": ["tries", "rate", "session", note],
        "q=+RAT+": ["rate"],
        "q=zoË+%22z": [note],
        "q=ZOË": [note],
        "q=(415)+555-0100": ["tries", note],
        "q=7c1e95d2": [],
        "q=%25": [],
        "scope=agent/desk": ["session"],
        "scope=agent/gone": [],
        "scope=caller&q=tri": ["tries"],
    }.items():
        assert keys_on(cast.admin.page(f"/settings/store/?{query}")) == keys, query
    pages = [
        cast.admin.page(f"/settings/store/{path}") for path in ("", *(f"{id}/" for id in filled.values()))
    ]
    text = "".join(pages)
    assert "of 50 MB used" in text and "&quot;tags&quot;: [\n" in text and "is a secret" in text
    assert SESSION not in text and "<b>" not in text
    assert "/settings/store/" in cast.admin.page("/settings/members/")
    assert "/settings/store/" not in cast.stranger.page("/settings/members/")
    assert "Nothing is stored" in cast.stranger.page("/settings/store/")
    for path in ("", "delete/", f"{filled['rate']}/", f"{filled['rate']}/delete/"):
        assert cast.editor.get(f"/s/acme/settings/store/{path}").status_code == 403
    assert cast.stranger.send(f"/settings/store/{filled['rate']}/delete/").status_code == 404
    call(served, "many")
    first = cast.admin.page("/settings/store/?q=page")
    second = cast.admin.page(
        "/settings/store/" + re.search('href="(.*?)">Older', first)[1].replace("&amp;", "&")
    )
    assert keys_on(first) + keys_on(second) == [f"page{number}" for number in reversed(range(55))]


def test_deleting_asks_first_spares_what_was_set_meanwhile_and_audits_nothing_personal(cast, served, filled):
    stamp = Service.objects.get(slug="acme").stamp
    assert "the caller 14155550100" in cast.admin.page(f"/settings/store/{filled['tries']}/delete/")
    question = cast.admin.page("/settings/store/delete/?q=4155550100")
    assert "Delete 2 entries?" in question
    call(served, "fill", caller=ANN)
    assert cast.admin.send(f"/settings/store/{filled['rate']}/delete/").status_code == 404
    cast.admin.send(
        "/settings/store/delete/?q=4155550100", seen=re.search(r'name="seen" value="(\d+)', question)[1]
    )
    assert cast.admin.send("/settings/store/delete/").status_code == 200
    assert cast.admin.send("/settings/store/delete/?scope=agent/gone", seen=10**6).status_code == 422
    assert keys_of(served) == ["rate", "session", "<b>note</b>"]
    session = StoredValue.objects.get(key="session")
    done = cast.admin.send(f"/settings/store/{session.pk}/delete/?scope=agent")
    assert (done.url, Secret.objects.count()) == ("/s/acme/settings/store/?scope=agent", 0)
    assert list(AuditEntry.objects.filter(action="store.delete").values_list("subject", "detail")) == [
        ("Store", {"entries": 1, "scope": "agent"}),
        ("Store", {"entries": 1, "scope": "any"}),
    ]
    assert Service.objects.get(slug="acme").stamp == stamp


def test_the_api_lists_reads_and_deletes(cast, served, filled):
    listed = served.api("GET", "/store?limit=3").json()
    assert (listed["used_bytes"], listed["limit_bytes"]) == (966, 50 * 1024 * 1024)
    assert [(each["agent"], each["caller"], each["secret"]) for each in listed["items"]] == [
        (None, "14155550100", False),
        (None, None, False),
        ("desk", None, True),
    ]
    assert keys_of(served, listed["next"].partition("?")[2]) == ["<b>note</b>"]
    values = {key: served.api("GET", f"/store/{id}").json()["value"] for key, id in filled.items()}
    assert (values["rate"], values["session"], values["<b>note</b>"]["tags"]) == (1.5, None, [None])
    assert served.api("GET", f"/store/{filled['rate']}", cast.stranger_key).status_code == 404
    assert served.api("GET", f"/store/{10**30}").status_code == 404
    assert served.api("DELETE", "/store?all=true", cast.stranger_key).json() == {"deleted": 0}
    for query in ("", "all=false", "scope=caller&keys=tries", "scope=caller&key=", "q=+", "scope=all"):
        assert refusal(served.api("DELETE", f"/store?{query}"))[0] == 422, query
    assert served.api("DELETE", "/store?caller=1-415-555-0100&key=tries").json() == {"deleted": 1}
    assert [served.api("DELETE", f"/store/{filled['rate']}").status_code for _ in range(2)] == [204, 404]
    StoredValue.objects.filter(scope="caller").update(expires_at=timezone.now())
    assert (keys_of(served), served.api("GET", "/store").json()["used_bytes"]) == (["session"], 239)
    assert served.api("DELETE", "/store?all=true").json() == {"deleted": 1}


def test_copies_and_exports_hold_no_values(cast, served, filled):
    assert cast.admin.send("/agents/desk/duplicate/", name="Twin").status_code == 302
    copy = served.platform("PUT", "/services/copy", json={"name": "Copy", "copy_of": "acme"})
    assert copy.is_success and Service.objects.get(slug="copy").agents.count() == 2
    assert (StoredValue.objects.count(), Secret.objects.count()) == (4, 1)
    bundle = served.api("GET", "/bundle").text
    assert "air.store.set" in bundle and "4155550100" not in bundle and SESSION not in bundle
