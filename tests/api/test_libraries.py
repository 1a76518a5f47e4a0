"""Libraries through the API: their routes, and what calls and runs make of them."""

import pytest

from functions_app.actions.actors import platform_actor
from functions_app.actions.functions import save_function
from functions_app.models import AuditEntry, Function, Run
from functions_app.queries import toolbox
from tests.support.api_agent import CALLS, call, files, offer, refusal
from tests.support.cast import make_pair
from tests.support.libraries import importer, library, reading_library, relaying_library


def put(served, pair, key=..., **fields):
    name = pair.name.removeprefix("lib.")
    return served.api("PUT", f"/libraries/{name}", key=key, json={"code": pair.code, **fields})


def variables(served, key=...):
    answer = served.api("GET", "/agents/desk/variables", key=key).json()
    return [variable["name"] for variable in answer["items"]]


def test_a_library_is_saved_read_listed_and_deleted(cast, served):
    saved = put(served, library(), note="First", base_revision=0).json()
    assert saved == {
        "name": "crm",
        "origin": "service",
        "revision": 1,
        "code": library().code,
        "note": "First",
        "imported_by": [],
    }
    assert served.api("GET", "/libraries/crm").json() == saved
    assert served.api("GET", "/libraries/crm", key=cast.stranger_key).status_code == 404
    assert put(served, library("stale"), base_revision=0).status_code == 409
    assert served.api("DELETE", "/libraries/crm").status_code == 204
    assert refusal(served.api("GET", "/libraries/crm")) == (404, "There is no library by that name.")
    logged = AuditEntry.objects.filter(subject="lib.crm").values_list("action", flat=True)
    assert list(logged) == ["library.delete", "library.save"]


def test_the_list_goes_page_by_page_whatever_the_letter_case(served):
    for name in ("dates", "Money", "crm"):
        put(served, library(name=name)).raise_for_status()
    first = served.api("GET", "/libraries?limit=2").json()
    assert [item["name"] for item in first["items"]] == ["crm", "dates"]
    assert [item["name"] for item in served.api("GET", first["next"]).json()["items"]] == ["Money"]
    assert served.api("GET", "/libraries?after=Money").json()["items"] == []


@pytest.mark.parametrize(
    ("name", "code", "problem"),
    [
        ("my-crm", "A = 1\n", "bad_name"),
        ("class", "A = 1\n", "bad_name"),
        ("lib.crm", "A = 1\n", "bad_name"),
        ("c" * 61, "A = 1\n", "bad_name"),
        ("crm", make_pair().code, "bad_library"),
        ("crm", "import lib.crm\n", "import_cycle"),
        ("crm", "import lib.gone\n", "unknown_library"),
    ],
)
def test_a_faulty_library_is_refused(served, name, code, problem):
    answer = served.api("PUT", f"/libraries/{name}", json={"code": code})
    assert answer.status_code == 422
    assert [each["code"] for each in answer.json()["problems"]] == [problem]


def test_a_library_never_passes_for_a_function(served):
    put(served, library(name="greet")).raise_for_status()
    offer(served, importer(source="greet"))
    assert call(served)["reply"] == "hello"
    assert served.api("GET", "/functions/lib.greet").status_code == 404
    assert served.api("DELETE", "/functions/lib.greet").status_code == 404
    as_a_function = {"code": library("other").code, "definition": ""}
    assert served.api("PUT", "/functions/lib.greet", json=as_a_function).status_code == 422
    assert "lib." not in served.api("GET", "/functions").text
    assert served.api("PUT", "/agents/desk", json={"functions": ["lib.greet"]}).status_code == 422
    assert "lib." not in served.api("GET", "/agents/desk/tools").text
    assert call(served, "lib.greet")["error"]["code"] == "not_available"


def test_a_save_takes_effect_on_the_next_call_and_each_run_names_its_revisions(served):
    put(served, library("old", "base"))
    put(served, relaying_library("crm", "base"))
    put(served, library(name="unused"))
    offer(served, importer(), make_pair("plain"))
    before = call(served)
    put(served, library("new", "base")).raise_for_status()
    after = call(served)
    assert (before["reply"], after["reply"]) == ("old", "new")
    for result, number in ((before, 1), (after, 2)):
        ran = served.api("GET", f"/runs/{result['run_id']}").json()["libraries"]
        assert ran == [{"name": "base", "revision": number}, {"name": "crm", "revision": 1}]
    plain = call(served, "plain")["run_id"]
    assert served.api("GET", f"/runs/{plain}").json()["libraries"] == []
    assert Run.objects.filter(run_id=plain, library_revisions__isnull=True).exists()


def test_a_copy_wins_for_global_importers_in_its_own_service_only(cast, served):
    platform = platform_actor(cast.owner.user)
    for pair in (reading_library("region", "base"), relaying_library("crm", "base"), importer()):
        save_function(platform, pair=pair)
    for key in (cast.manage_key, cast.stranger_key):
        served.api("PUT", "/agents/desk", key=key, json={"functions": ["greet"]}).raise_for_status()
        served.api("PUT", "/variables/region", key=key, json={"value": "north"}).raise_for_status()

    assert put(served, reading_library("city", "base")).json()["origin"] == "override"
    assert sorted(variables(served)) == ["city", "region"]
    assert variables(served, cast.stranger_key) == ["region"]
    served.api("PUT", "/agents/desk/variables/city", json={"value": "Oslo"}).raise_for_status()
    assert call(served)["reply"] == "Oslo"
    assert served.api("POST", CALLS, key=cast.stranger_key, json={"name": "greet"}).json()["reply"] == "north"

    save_function(platform, pair=reading_library("country", "base"))
    assert "country" in variables(served, cast.stranger_key) and "country" not in variables(served)
    assert served.api("DELETE", "/libraries/base").status_code == 204
    assert "country" in variables(served)
    assert served.api("DELETE", "/libraries/base").status_code == 403


def test_a_library_in_use_is_not_deleted(served):
    put(served, library())
    put(served, relaying_library("orders", "crm"))
    offer(served, importer())
    assert served.api("GET", "/libraries/crm").json()["imported_by"] == ["greet", "lib.orders"]
    status, message = refusal(served.api("DELETE", "/libraries/crm"))
    assert (status, message) == (409, "lib.crm is imported by greet, lib.orders. Remove those imports first.")


def test_an_importers_failed_test_stops_a_save_or_a_reset_unless_ignored(cast, served):
    save_function(platform_actor(cast.owner.user), pair=library("global"))
    put(served, library("hello"))
    pair = importer(expects="hello")
    served.api("PUT", "/functions/greet", json={**files(pair), "tests": pair.tests}).raise_for_status()
    for answer in (put(served, library("other")), served.api("DELETE", "/libraries/crm")):
        assert refusal(answer) == (422, "greet would fail 1 of its saved tests.")
        assert answer.json()["problems"][0]["file"] == "greet.tests.yaml"

    put(served, library("other"), ignore_failed_tests=True).raise_for_status()
    put(served, library("hello")).raise_for_status()
    assert served.api("DELETE", "/libraries/crm?ignore_failed_tests=true").status_code == 204
    ignored = AuditEntry.objects.filter(action="library.ignore_failed_tests")
    assert [entry.detail["tests"] for entry in ignored] == [["greet: replies"]] * 2


def test_a_call_whose_library_is_lost_fails_like_any_other(served):
    put(served, library())
    offer(served, importer())
    Function.objects.filter(name="lib.crm").delete()
    assert not call(served)["ok"]


def test_a_toolbox_weighs_its_libraries_and_keeps_what_they_leave_alone(cast, served):
    put(served, library())
    offer(served, importer(), make_pair("plain"))
    service = cast.admin.actor.service

    def loaded():
        functions = toolbox.find_toolbox(service, "desk").functions[""]
        return *functions, toolbox._shelf._slots[service.pk, "desk"].weight

    greet, plain, weight = loaded()
    put(served, library("x" * 10_000)).raise_for_status()
    new_greet, new_plain, new_weight = loaded()
    assert new_greet is not greet and new_plain is plain
    assert new_weight > weight + 10_000
