"""A function's runs in the Functions list and in its editor."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from functions_app.actions.functions import save_function
from functions_app.models import Run
from functions_app.runtime.excerpts import NOTICE
from tests.support.cast import make_pair
from tests.support.many_services import log_runs, main_of, words


def test_the_list_has_each_functions_last_day_and_links_to_those_runs(cast):
    acme = cast.editor.actor.service
    for name in ("greet", "greet_twice"):
        save_function(cast.editor.actor, pair=make_pair(name))
    log_runs(acme, 3)
    log_runs(acme, 2, hours_ago=22, outcome="trouble")
    log_runs(acme, 1, outcome="failed")
    log_runs(acme, 7, hours_ago=24, outcome="failed")
    log_runs(acme, 1, function="greet_twice")
    log_runs(cast.stranger.actor.service, 9, function="lookup_order")

    greet, greet_twice = main_of(cast.viewer.get("/s/acme/functions/")).select(".last-day")
    assert words(greet) == "6 calls in the last day 1 failed 2 with upstream trouble"
    assert words(greet_twice) == "1 call in the last day"
    for link in greet.select("a"):
        assert len(main_of(cast.viewer.get(link["href"])).select(".row.run")) == int(link.text.split()[0])


def test_runs_under_a_former_name_stay_with_the_function(cast):
    acme = cast.editor.actor.service
    save_function(cast.editor.actor, pair=make_pair("greet"))
    log_runs(acme, 3, revision=acme.functions.get().head)
    cast.editor.send("/functions/greet/rename/", name="welcome")
    log_runs(acme, 1, function="welcome")
    now, before = main_of(cast.viewer.get("/s/acme/functions/")).select(".last-day")
    assert (words(now), words(before)) == ("1 call in the last day", "3 calls in the last day, as greet")
    assert len(main_of(cast.viewer.get(before.a["href"])).select(".row.run")) == 3

    save_function(cast.editor.actor, pair=make_pair("greet"))
    log_runs(acme, 2, revision=acme.functions.get(name="greet").head)
    assert "as greet" not in cast.viewer.page("/functions/")
    assert len(main_of(cast.viewer.get("/s/acme/functions/welcome/")).select(".recent-runs li")) == 4


def test_more_functions_take_no_more_queries(cast):
    def queries_with(*names):
        for name in names:
            save_function(cast.editor.actor, pair=make_pair(name))
            log_runs(cast.editor.actor.service, 1, function=name)
        with CaptureQueriesContext(connection) as queries:
            cast.viewer.page("/functions/")
        return len(queries)

    # The first visit also writes to the session.
    queries_with()
    assert queries_with("a") == queries_with("b", "c", "d")


def test_the_editor_lists_the_newest_runs_of_any_outcome_and_only_its_services(cast):
    acme = cast.editor.actor.service
    for hours_ago, outcome in enumerate(["running", "trouble", "failed", "ok"] * 3):
        log_runs(acme, 1, hours_ago=hours_ago, outcome=outcome, function="get_weather")
    log_runs(acme, 1, function="lookup_order")
    log_runs(cast.stranger.actor.service, 1, function="get_weather")
    runs = list(acme.runs.filter(function="get_weather"))
    hostile = '"><img src=x>'
    for run, arguments in zip(runs, [{"a": "x" * 70_000}, f"{NOTICE} {{", hostile, None], strict=False):
        Run.objects.filter(pk=run.pk).update(arguments=arguments)
    Run.objects.filter(pk=runs[3].pk).update(result={"events": [{"type": "approval", "id": None}]})

    def listed(person):
        return main_of(person.get("/s/acme/functions/get_weather/")).select(".recent-runs li")

    rows = listed(cast.editor)
    assert [row.a["href"] for row in rows] == [f"/s/acme/runs/{run.run_id}/" for run in runs[:10]]
    assert [words(row.select_one(".action")) for row in rows[:2]] == ["Too large to load"] * 2
    assert [row.button["data-load"] for row in rows[2:4]] == [hostile, "{}"] and not rows[2].img
    outcomes = [words(row.select_one(".badge")) for row in rows]
    assert (outcomes[1], outcomes[3], outcomes[7]) == ("Upstream trouble", "Asked for approval", "Succeeded")
    assert [row.button for row in listed(cast.viewer)] == [None] * 10
    assert "recent-runs" not in cast.owner.get("/platform/functions/get_weather/").text
    assert "<li>" not in cast.owner.get("/platform/functions/get_weather/runs/").text
