"""Finding runs, on the page and through the API, and the charts that go with the list."""

import re
from datetime import UTC, datetime, timedelta
from html import unescape
from urllib.parse import urlencode
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from console.pages.runs import log as runs_page
from console.pages.runs.periods import PERIODS
from functions_app.actions.runs import add_runs
from functions_app.models import Run, Service
from functions_app.queries import run_log
from functions_app.runtime.values import CallResult, Conversation
from tests.support.api_agent import call, offer, refusal
from tests.support.cast import make_pair
from tests.support.yaml_entries import builtin

HOUR = timedelta(hours=1)
MINUTE = timedelta(minutes=1)


def log(at=None, reply="Hello", arguments=None, **columns):
    """Stores a run as a call would have, and gives its id."""
    result = CallResult(str(uuid4()), arguments, reply, None, True, [], [], Conversation(), [], 5)
    run = Run(
        run_id=result.run_id,
        service=Service.objects.get(slug="acme"),
        source="api",
        started_at=at or timezone.now(),
        duration_ms=5,
        arguments=arguments,
        result=result.as_json(),
        trace=[{"kind": "print", "at_ms": 0, "text": "only in the trace"}],
        **{"agent": "desk", "function": "greet", **columns},
    )
    add_runs([run])
    return result.run_id


def listed(page):
    return re.findall(r"/runs/([0-9a-f-]{36})/", page)


def charted(page):
    found = re.search(r"<strong>(\d+)</strong> call", page)
    return int(found[1]) if found else 0


@pytest.fixture(autouse=True)
def _back_to_utc():
    """The test client's requests leave their zone active in this thread."""
    yield
    timezone.deactivate()


@pytest.fixture
def find(cast, served):
    """Gives the ids that a query finds, once the page, its chart and the API agree on them."""

    def find(raw="", **filters):
        query = raw or urlencode(filters)
        ids = [run["id"] for run in served.api("GET", f"/runs?{query}").json()["items"]]
        page = cast.viewer.page(f"/runs/?{query}")
        assert (listed(page), charted(page)) == (ids, len(ids)), query
        return ids

    return find


def test_a_search_reads_the_values_of_arguments_and_the_reply(find):
    order = log(arguments={"order": {"lines": [4711, 19.5], "gift": True}, "name": "Zoë MÜLLER"})
    quoted = log(reply='She said "50% off", in C:\\new_folder!\nNote", "error": that')
    foreign = log(reply="ΟΔΌΣ Иванова, Straße 😀 東京", arguments={"cafe": "Cafe\u0301"})
    unparsed = log(arguments='{"broken": ')
    expected = {
        order: ["4711", "19.5", "zoë müller", " ZOË ", "\u202aZoë\u202c", "Zoe\u0308"],
        quoted: ['"50% OFF"', "%", "_", "c:\\new_f", "\\", "folder!", '"error": that'],
        foreign: ["οδός", "иВАНОВА", "STRASSE", "straße", "ИВАНОВА, STRAß", "😀", "東京", "CAFÉ"],
        unparsed: ["broken"],
    }
    for id, texts in expected.items():
        assert {text: find(q=text) for text in texts} == {text: [id] for text in texts}
    absent = ["reply", "true", "null", "loop_back", "lines", "trace", "u00eb", "nnote", "5_%", "muller"]
    assert [text for text in absent if find(q=text)] == []
    assert (find(q="ok"), find(q="error")) == ([unparsed], [quoted])


def test_a_search_finds_what_masking_left(find, served):
    offer(served, make_pair(body='air.reply_to_llm("Für " + air.get_config("account"))'))
    served.api("PUT", "/agents/desk/variables/account", json={"value": "account-4f9a"})
    id = call(served)["run_id"]
    assert find(q="account-4f9a") == [id]
    served.api("PUT", "/agents/desk/variables/account", json={"secret": True})
    assert (find(q="account-4f9a"), find(q="FÜR [redacted")) == ([], [id])


def test_a_search_is_paged_and_says_when_its_charts_stop_counting(cast, served, monkeypatch):
    now = timezone.now()
    ids = [log(now, reply=f"Parcel {number}") for number in range(5)][::-1]
    log(arguments={"parcel": 1})
    first = served.api("GET", "/runs?q=parcel&limit=3").json()
    second = served.api("GET", first["next"]).json()
    assert [run["id"] for run in first["items"] + second["items"]] == ids and second["next"] is None
    monkeypatch.setattr(runs_page, "PAGE_SIZE", 3)
    for most_counted in (5, 4):
        monkeypatch.setattr(run_log, "MOST_COUNTED", most_counted)
        page = cast.viewer.page("/runs/?q=parcel")
        older = unescape(re.search(r'href="(\?[^"]+)">Older', page)[1])
        assert listed(page) + listed(cast.viewer.page(f"/runs/{older}")) == ids
        assert ("count only the newest 4," in page) == (most_counted == 4)


def test_a_caller_is_found_however_the_number_is_punctuated(find):
    same = [log(caller=caller) for caller in ("+1 (555) 010-0123", "15550100123", "tel:+1.555.010.0123")]
    log(caller="+1 555 010 01234")
    mail = log(caller="zoe+shop@example.com")
    for query in ("caller=+15550100123", "caller=%2B1-555-010-0123", "caller=1 (555) 0100123 "):
        assert find(query) == same[::-1]
    assert find("caller=zoe+shop@example.com") == [mail]
    assert (
        find(caller="001 555 010 0123") == find(caller="\u202a+1\u00a0555\u20110100123\u202c") == same[::-1]
    )
    assert find(caller="Zoe+Shop@example.com") == [mail]
    assert find(caller="%") == find(caller="\u200e") == find(caller=" ", q="nothing") == []


def test_a_number_that_is_nobodys_whole_one_finds_those_that_end_with_it(find):
    london, paris = log(caller="+44 20 7946 0123"), log(caller="+33 1 99 00 01 23")
    log(caller="customer-0123")
    log(caller="+44 20 7946 01234")
    assert find(caller="(020) 7946 0123") == find(caller="+44 (0)20 7946 0123") == [london]
    assert find(caller="0123") == [paris, london]
    assert find(caller="123") == find(caller="+20 7946 0123") == []
    whole = log(caller="020 7946 0123")
    assert find(caller="02079460123") == [whole]


def test_paging_goes_on_past_a_run_that_was_erased_meanwhile(served):
    now = timezone.now()
    ids = [log(now, caller=caller) for caller in ("ann", "bob", "zoe", "eve")][::-1]
    first = served.api("GET", "/runs?limit=2").json()
    by_id_alone = served.api("GET", f"/runs?after={ids[1]}").json()
    served.api("POST", "/erasures", json={"caller": "zoe"}).raise_for_status()
    second = served.api("GET", first["next"]).json()
    assert [run["id"] for run in second["items"]] == ids[2:] and second == by_id_alone
    assert refusal(served.api("GET", f"/runs?after={ids[1]}&place=x"))[0] == 422


def test_an_exact_name_means_that_function_and_any_other_text_a_part(find, served):
    offer(served, make_pair("order"))
    served.api("PUT", "/agents/desk", json={"functions_yaml": builtin("refund", "end_call")})
    get, status, refund = (log(function=name) for name in ("get_order", "get_order_status", "refund_all"))
    assert find(function="get_order") == [get]
    assert find(function="GET_ORDER") == find(function=" t_ord ") == [status, get]
    assert find(function="Refund") == [refund]
    # These two exist, and have no runs.
    assert find(function="order") == find(function="refund") == find(function="get%") == []


def test_each_outcome_has_its_filter_and_its_series(find, cast, served):
    ids = {outcome: log(outcome=outcome, caller="zoe") for outcome in ("ok", "trouble", "running")}
    ids["failed"] = log(outcome="failed", error_code="timeout", caller="zoe")
    for outcome, id in ids.items():
        assert find(outcome=outcome) == find(outcome=outcome, caller="zoe") == [id]
    shown = [
        (run["outcome"], run["ok"], run["upstream_trouble"])
        for run in served.api("GET", "/runs").json()["items"]
    ]
    assert shown == [
        ("failed", False, False),
        ("running", True, False),
        ("trouble", True, True),
        ("ok", True, False),
    ]
    page = cast.viewer.page("/runs/")
    assert all(f"<strong>1</strong> {series}" in page for series in ("failed", "with trouble", "running"))
    assert re.findall(r'class="bar (\w+)"[^>]+height="(\d+)', page)[:4] == [
        ("running", "100"), ("ok", "75"), ("trouble", "50"), ("failed", "25"),
    ]  # fmt: skip


def test_the_api_takes_times_as_people_write_them(served):
    day = timezone.now().date() - timedelta(days=3)
    noon = datetime(day.year, day.month, day.day, 12, tzinfo=UTC)
    before, at_noon, after = (log(noon + offset) for offset in (-13 * HOUR, 0 * HOUR, 12 * HOUR))
    expected = {
        f"since={day}&until={day}": [at_noon],
        f"since={day}T12:00:00Z": [after, at_noon],
        f"until={day}T12:00": [before],
        f"since={day}T17:30+05:30": [after, at_noon],
        f"since={day} 17:31:00.5%2B05:30": [after],
        f"until={day} 07:01-05:00": [at_noon, before],
    }
    found = {query: served.api("GET", f"/runs?{query}").json()["items"] for query in expected}
    assert {query: [run["id"] for run in runs] for query, runs in found.items()} == expected
    bad = ["since=yesterday", "until=9999-12-31T23:59-05:00", "outcome=good", "q=" + "x" * 301]
    for query in [*bad, f"since={day}&until=2020-01-01"]:
        status, message = refusal(served.api("GET", f"/runs?{query}"))
        assert status == 422 and message.startswith(f"`{query.partition('=')[0]}`")


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu", "America/St_Johns"])
def test_the_chart_counts_what_the_list_shows_in_any_zone(cast, zone):
    cast.viewer.cookies["airscript_zone"] = zone
    now = timezone.now()
    Service.objects.update(run_days=3)
    until = (now - 5 * HOUR).replace(minute=20, second=0, microsecond=0)
    for minutes in range(-50, 50, 10):
        for moment in (until, until - 24 * HOUR, now - 72 * HOUR + 5 * MINUTE):
            log(moment + minutes * MINUTE, caller="zoe", outcome="running" if minutes == -40 else "ok")
    local = f"{until.astimezone(ZoneInfo(zone)):%Y-%m-%dT%H:%M}"
    for period in PERIODS:
        for filters in ("", "function=gre", "caller=zoe", "q=hello", "agent=desk&outcome=ok"):
            page = cast.viewer.page(f"/runs/?until={local}&period={period}&{filters}")
            assert charted(page) == len(listed(page)) > 0
    assert charted(cast.viewer.page(f"/runs/?until={local}&period=week")) == 20
    assert f"Until ({zone.replace('_', ' ')})" in page


def test_a_day_of_the_chart_is_a_day_on_the_viewers_clock():
    with timezone.override("Europe/Berlin"):
        *_, saturday, sunday, monday, _end = PERIODS["month"].edges(datetime(2026, 10, 26, 12, tzinfo=UTC))
    assert saturday == datetime(2026, 10, 23, 22, tzinfo=UTC)
    assert (sunday - saturday, monday - sunday) == (24 * HOUR, 25 * HOUR)


def test_times_are_in_the_viewers_zone_and_else_in_utc(cast):
    at = (timezone.now() - 24 * HOUR).replace(hour=12, minute=0, second=0)
    id = log(at)
    shown = {"Asia%2FKolkata": "17:30:00 IST", "Asia/Kathmandu": "17:45:00 UTC+05:45", "../x": "12:00:00 UTC"}
    for cookie, text in shown.items():
        cast.viewer.cookies["airscript_zone"] = cookie
        assert text in cast.viewer.page(f"/runs/{id}/")
    cast.admin.cookies["airscript_zone"] = "America/New_York"
    # An hour that the clocks skip, and one that they repeat.
    for until in ("2026-03-08T02:30", "2026-11-01T01:30"):
        assert "No runs match" in cast.admin.page(f"/runs/?until={until}")
    assert re.search(r"\d E[SD]T</time>", cast.admin.page("/settings/audit/?until=9999-12-31"))
