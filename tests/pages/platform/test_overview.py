"""The platform's overview: each figure, the page that it leads to, and what it costs."""

import pytest

from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import save_agent
from functions_app.actions.deleting import delete_function
from functions_app.actions.functions import save_function
from functions_app.actions.overrides import dismiss_update
from functions_app.actions.services import create_service
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.agent import StepSpec
from functions_app.queries.catalogue import find_function
from tests.support.cast import make_pair, reading
from tests.support.libraries import importer, library, reading_library
from tests.support.many_services import (
    CRM,
    add_busy_service,
    cold_queries,
    log_runs,
    main_of,
    refused_sign_in,
    set_value,
    words,
)
from tests.support.yaml_entries import signed_in
from vault import store

COLUMNS = {
    "Calls": "calls",
    "Failed": "failed",
    "Missing values": "missing",
    "Sign-ins to reconnect": "sign_ins",
    "Copies behind": "behind",
}


@pytest.fixture
def platform(cast):
    return platform_actor(cast.owner.user)


def rows(cast):
    """Each service's links by column, in the page's order."""
    page = main_of(cast.owner.get("/platform/"))
    columns = [COLUMNS[head.text] for head in page.select("thead th")[1:-1]]
    return {
        row.select_one(".code").text: dict(zip(columns, row.select(".figure a"), strict=True))
        for row in page.select("tbody tr")
    }


def follow(cast, column, slug="acme"):
    """Gives a figure, and the page that it links to."""
    link = rows(cast)[slug][column]
    return int(link.text.split()[0]), main_of(cast.owner.get(link["href"]))


def missing(cast, slug="acme"):
    """Gives the figure, once the service's Variables page has said the same."""
    if "missing" not in rows(cast)[slug]:
        assert "more value" not in words(main_of(cast.owner.get(f"/s/{slug}/variables/")))
        return 0
    count, page = follow(cast, "missing", slug)
    if count:
        assert f"need {count} more value" in words(page)
    else:
        assert "more value" not in words(page)
    return count


def test_calls_and_failures_are_those_of_the_runs_page(cast):
    acme = cast.admin.actor.service
    log_runs(acme, 3)
    log_runs(acme, 2, hours_ago=22, outcome="failed", function="other")
    log_runs(acme, 7, hours_ago=24, outcome="failed")
    log_runs(cast.stranger.actor.service, 1)

    calls, page = follow(cast, "calls")
    assert (calls, words(page.select_one(".headline"))) == (5, "5 calls 2 failed")
    failed, page = follow(cast, "failed")
    assert failed == len(page.select(".row.run")) == 2
    assert follow(cast, "calls", "globex")[0] == 1


def test_upstream_trouble_needs_attention_as_failures_do(cast):
    globex = cast.stranger.actor.service
    log_runs(globex, 19)
    assert next(iter(rows(cast))) == "acme"
    log_runs(globex, 1, outcome="trouble")
    first = main_of(cast.owner.get("/platform/")).select_one("tbody tr")
    link = first.select_one(".troubles")
    assert (first.select_one(".code").text, words(link)) == ("globex", "1 with trouble")
    assert len(main_of(cast.owner.get(link["href"])).select(".row.run")) == 1


def test_a_value_is_missing_until_each_agent_has_or_inherits_one(cast, platform):
    acme = cast.admin.actor
    save_function(platform, pair=reading("city", "street", "floor"))
    save_agent(acme, slug="desk", functions=["greet"])
    save_agent(acme, slug="sales", steps=[StepSpec("first", functions=["greet"])])
    assert (missing(cast), missing(cast, "globex")) == (3, 0)

    set_value(platform, "city")
    assert missing(cast) == 2
    set_value(cast.stranger.actor, "street")
    assert missing(cast) == 2
    set_value(acme, "street")
    set_value(acme, "floor", agent="desk")
    assert missing(cast) == 1
    set_value(acme, "floor", agent="sales")
    assert missing(cast) == 0


def test_a_value_that_is_optional_or_no_longer_read_is_not_missing(cast):
    acme = cast.admin.actor
    save_function(acme, pair=reading("city"))
    save_agent(acme, slug="desk", functions=["greet"])
    save_function(acme, pair=make_pair(body='air.reply_to_llm(air.get_config("street", "none"))'))
    assert missing(cast) == 0


def test_values_are_read_through_each_services_own_libraries(cast, platform):
    save_function(platform, pair=library())
    save_function(platform, pair=importer())
    save_function(cast.stranger.actor, pair=reading_library("crm_url"))
    for person in (cast.admin, cast.stranger):
        save_agent(person.actor, slug="desk", functions=["greet"])
    assert (missing(cast), missing(cast, "globex")) == (0, 1)

    delete_function(cast.stranger.actor, name="lib.crm")
    assert missing(cast, "globex") == 0


def test_the_keys_of_yaml_functions_count_while_their_files_name_them(cast):
    step = StepSpec("first", functions_yaml=signed_in(f"https://{CRM}/", name="other", variable="billing"))
    save_agent(cast.admin.actor, slug="desk", functions_yaml=signed_in(f"https://{CRM}/"), steps=[step])
    assert (missing(cast), missing(cast, "globex")) == (2, 0)
    save_agent(cast.admin.actor, slug="desk", steps=[])
    assert missing(cast) == 1


def test_each_refused_sign_in_leads_to_its_own_page(cast, platform):
    acme = cast.admin.actor
    for slug in ("desk", "sales"):
        save_agent(acme, slug=slug, functions_yaml=signed_in(f"https://{CRM}/"))
    refused_sign_in(platform, "crm")
    refused_sign_in(platform, "unread")
    refused_sign_in(acme, "billing")
    refused_sign_in(acme, "calendar", agent="desk")

    count, page = follow(cast, "sign_ins")
    links = page.select("[aria-labelledby=sign-ins] .row a")
    assert count == len(links) == 3
    for link in links:
        assert "Needs reconnecting" in words(main_of(cast.owner.get(link["href"])))
    assert missing(cast) == 1
    assert follow(cast, "sign_ins", "globex")[0] == 0

    set_value(acme, "crm", secret=True)
    assert follow(cast, "sign_ins")[0] == 2


def test_copies_of_every_kind_are_behind_until_dismissed(cast, platform):
    acme = cast.admin.actor
    for actor, word in [(platform, "one"), (acme, "ours"), (platform, "two")]:
        for pair in (make_pair(body=f"air.reply_to_llm({word!r})"), library(word), Pair("prompt.Tone", word)):
            save_function(actor, pair=pair)
    save_function(cast.stranger.actor, pair=library("theirs"))

    count, page = follow(cast, "behind")
    links = page.select("[aria-labelledby=copies] .row a")
    assert count == len(links) == 3
    assert {words(title) for title in page.select(".row-title")} == {"greet", "lib.crm", "Tone"}
    for link in links:
        assert "Merge" in words(main_of(cast.owner.get(link["href"])))
    assert follow(cast, "behind", "globex")[0] == 0

    dismiss_update(acme, name="greet", number=find_function(None, "greet").current.number)
    assert follow(cast, "behind")[0] == 2


def test_those_that_need_attention_come_first(cast, platform):
    save_function(platform, pair=reading("city"))
    save_agent(cast.stranger.actor, slug="desk", functions=["greet"])
    for name, successes in [("Hooli", 9), ("Initech", 1), ("Umbrella", 99)]:
        service = create_service(platform, name=name)
        log_runs(service, successes)
        log_runs(service, 1, outcome="failed")
    log_runs(create_service(platform, name="Busy"), 20)

    assert list(rows(cast)) == ["initech", "hooli", "globex", "umbrella", "acme", "busy"]
    assert "3 of 6 services need attention" in words(main_of(cast.owner.get("/platform/")))


def test_the_queries_do_not_grow_with_the_services_and_decrypt_nothing(cast, platform, monkeypatch):
    save_function(platform, pair=library())
    save_function(platform, pair=importer())
    add_busy_service(platform, "First")
    save_function(platform, pair=library("changed"))
    with_one = cold_queries(cast.owner, "/platform/")
    for number in range(4):
        add_busy_service(platform, f"Later {number}")
    save_function(platform, pair=library("changed again"))

    monkeypatch.setattr(store, "key_ring", lambda: pytest.fail("A secret was decrypted."))
    assert cold_queries(cast.owner, "/platform/") == with_one
    assert [link.text.split()[0] for link in rows(cast)["later-3"].values()] == ["2", "0", "3", "1", "1"]
