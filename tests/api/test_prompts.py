"""Named prompts through the API: their routes, and the instructions that they end up in."""

from urllib.parse import quote

import pytest

from functions_app.limits import limits
from functions_app.models import AuditEntry
from functions_app.queries import prompts
from tests.support.api_agent import CALLS, call, files, offer, refusal
from tests.support.cast import make_pair
from tests.support.yaml_entries import builtin


def put(served, name, text, **fields):
    return served.api("PUT", f"/prompts/{quote(name)}", json={"text": text, **fields})


def put_global(served, name, text, **fields):
    return served.platform("PUT", f"/prompts/{quote(name)}", json={"text": text, **fields})


def give(served, prompt, service="acme", steps=(), **fields):
    body = {"prompt": prompt, "steps": [{"functions_yaml": "", **step} for step in steps], **fields}
    served.in_service(service, "PUT", "/agents/desk", json=body).raise_for_status()


def told(served, service="acme"):
    """What the model is told, up to the context that the console adds."""
    instructions = served.in_service(service, "GET", "/agents/desk/tools").json()["instructions"]
    return instructions.partition("\n\n## Context")[0]


def codes(response):
    assert response.status_code == 422, response.text
    return [problem["code"] for problem in response.json()["problems"]]


def test_a_prompt_is_saved_read_listed_and_deleted(cast, served):
    assert served.api("GET", "/prompts").json()["items"] == []
    saved = put(served, "Tone of voice", "Be warm.\r\n", note="First", base_revision=0).json()
    summary = {"name": "Tone of voice", "origin": "service", "revision": 1}
    assert saved.items() >= {**summary, "text": "Be warm.\n", "note": "First", "warnings": []}.items()
    assert served.api("GET", "/prompts/Tone of voice").json() == saved
    assert served.api("GET", "/prompts").json()["items"][0].items() >= summary.items()
    assert served.api("GET", "/prompts/Tone of voice", key=cast.stranger_key).status_code == 404
    assert refusal(put(served, "Tone of voice", "Stale", base_revision=0)) == (
        409,
        "Tone of voice has changed since you opened it, and is now at revision 1.",
    )
    assert served.api("DELETE", "/prompts/Tone of voice").status_code == 204
    assert refusal(served.api("GET", "/prompts/Tone of voice")) == (404, "There is no prompt by that name.")
    logged = AuditEntry.objects.filter(action__startswith="prompt.").values_list("action", flat=True)
    assert list(logged) == ["prompt.delete", "prompt.save"]


def test_any_spelling_means_the_same_prompt(served):
    put_global(served, "Café Menü", "Global")
    copy = put(served, " CAFE\u0301  MENÜ ", "Ours").json()
    assert (copy["name"], copy["origin"]) == ("Café Menü", "override")
    assert served.api("GET", "/prompts/café menü").json()["text"] == "Ours"
    assert served.api("DELETE", "/prompts/CAFÉ MENÜ").status_code == 204
    assert served.api("GET", "/prompts/café menü").json()["text"] == "Global"
    assert served.api("DELETE", "/prompts/café menü").status_code == 403


@pytest.mark.parametrize("name", ["a.b", "prompt.Tone", "-", "con", "x" * 57])
def test_a_bad_name_is_refused_and_not_found(served, name):
    assert codes(put(served, name, "Text")) == ["bad_name"]
    assert served.api("GET", f"/prompts/{quote(name)}").status_code == 404
    assert served.api("DELETE", f"/prompts/{quote(name)}").status_code == 404


def test_the_list_goes_page_by_page_whatever_the_letter_case(served):
    for name in ("Zeal", "a b", "Öl", "Tone"):
        put(served, name, "Text").raise_for_status()
    first = served.api("GET", "/prompts?limit=2").json()
    assert [item["name"] for item in first["items"]] == ["a b", "Tone"]
    assert [item["name"] for item in served.api("GET", first["next"]).json()["items"]] == ["Zeal", "Öl"]


def test_a_service_customises_only_its_tone_and_gets_each_change_at_once(served):
    put_global(served, "Tone", "Be formal.\n")
    put_global(served, "Guardrails", "No advice. {{prompt:tone}}\n")
    for service in ("acme", "globex"):
        give(served, "Hello. {{prompt:Guardrails}} Bye.", service)
    assert told(served) == "Hello. No advice. Be formal. Bye."
    put(served, "Tone", "Be warm.")
    put_global(served, "Guardrails", "No prices. {{prompt:tone}}")
    assert told(served) == "Hello. No prices. Be warm. Bye."
    assert told(served, "globex") == "Hello. No prices. Be formal. Bye."
    served.api("DELETE", "/prompts/Tone")
    assert told(served) == "Hello. No prices. Be formal. Bye."
    assert served.api("GET", "/agents/desk").json()["prompt"] == "Hello. {{prompt:Guardrails}} Bye."


def test_a_trial_reaches_only_its_services_until_it_is_released(served):
    put_global(served, "Tone", "Old")
    for service in ("acme", "globex"):
        give(served, "{{prompt:Tone}}", service)
    tried = put_global(served, "tone", "New", trial=["acme"]).json()
    assert (tried["text"], tried["trial"], tried["released_revision"]) == ("New", ["acme"], 1)
    assert (told(served), told(served, "globex")) == ("New", "Old")
    assert served.in_service("globex", "GET", "/prompts/Tone").json()["text"] == "Old"
    served.platform("POST", "/prompts/TONE/release").raise_for_status()
    assert told(served, "globex") == "New"


def test_a_global_is_checked_against_the_trials_that_each_service_runs(served):
    put_global(served, "Rules", "{{prompt:Tone}}", trial=["acme"])
    assert served.in_service("globex", "GET", "/prompts").json()["items"] == []
    assert codes(put(served, "Tone", "{{prompt:Rules}}")) == ["prompt_cycle"]
    assert codes(put_global(served, "Tone", "{{prompt:Rules}}", trial=["acme"])) == ["prompt_cycle"]
    elsewhere = put_global(served, "Tone", "{{prompt:Rules}}", trial=["globex"]).json()
    assert [warning["code"] for warning in elsewhere["warnings"]] == ["unknown_prompt"]
    released = served.platform("POST", "/prompts/Tone/release").json()
    assert released["warnings"][-1]["message"].startswith("In Acme: ")
    assert codes(served.platform("POST", "/prompts/Rules/release")) == ["prompt_cycle"]


def test_an_unknown_name_stays_as_typed_until_there_is_such_a_prompt(served):
    [warning] = put(served, "Rules", "{{prompt:Tone}} {{other}}").json()["warnings"]
    assert (warning["code"], warning["file"]) == ("unknown_prompt", "prompts/Rules.md")
    give(served, "{{prompt:Rules}}")
    assert told(served) == "{{prompt:Tone}} {{other}}"
    put(served, "Tone", "Warm")
    assert told(served) == "Warm {{other}}"
    assert served.api("DELETE", "/prompts/Tone").status_code == 204
    assert told(served) == "{{prompt:Tone}} {{other}}"


def test_a_step_change_expands_what_an_admin_wrote_and_no_saved_value_or_caller(served):
    put(served, "Pay", "Take the payment.")
    put(served, "Internal", "Never shown.")
    yaml = builtin("save", "save_variable", colour="string") + builtin("next", "proceed")
    give(served, "", functions_yaml=yaml, steps=[{"slug": "a"}, {"slug": "b", "prompt": "{{prompt:Pay}}"}])
    trick = "{{prompt:Internal}}"
    call(served, "save", arguments={"colour": trick}, conversation="c", caller=trick)
    [event] = call(served, "next", conversation="c")["events"]
    assert event["instructions"].startswith("Take the payment.")
    assert event["instructions"].count(trick) == 2


def test_prompts_are_read_once_for_many_calls(served, monkeypatch):
    put(served, "Tone", "Warm")
    give(served, "{{prompt:Tone}}")
    assert told(served) == "Warm"
    monkeypatch.delattr(prompts, "resolve")
    monkeypatch.delattr(prompts.Prompts, "expand")
    assert told(served) == "Warm"


def test_a_prompt_says_what_includes_it_and_a_global_in_which_services(served):
    put_global(served, "Tone", "Formal")
    put_global(served, "Rules", "{{prompt:Tone}}")
    give(served, "{{prompt:Rules}}", steps=[{"slug": "pay", "prompt": "{{prompt:tone}}{{prompt:Tone}}"}])
    give(served, "{{prompt:Tone}}", "globex")
    step = {"service": "acme", "agent": "desk", "step": "pay", "prompt": None}
    rules = {"service": None, "agent": None, "step": None, "prompt": "Rules"}
    assert served.api("GET", "/prompts/Tone").json()["included_by"] == [step, rules]
    assert len(served.platform("GET", "/prompts/Tone").json()["included_by"]) == 3
    served.in_service("globex", "PUT", "/prompts/Tone", json={"text": "Their own"})
    assert served.platform("GET", "/prompts/Tone").json()["included_by"] == [step, rules]


def test_a_global_on_trial_includes_what_either_of_its_texts_does(served):
    for name, text in {"Old": "", "New": "", "Both": "", "Rules": "{{prompt:Old}}{{prompt:Both}}"}.items():
        put_global(served, name, text)
    put_global(served, "Rules", "{{prompt:New}}{{prompt:Both}}", trial=["acme"])
    for name in ("Old", "New", "Both"):
        users = served.platform("GET", f"/prompts/{name}").json()["included_by"]
        assert [user["prompt"] for user in users] == ["Rules"]
    assert served.in_service("acme", "GET", "/prompts/Old").json()["included_by"] == []
    assert served.in_service("globex", "GET", "/prompts/New").json()["included_by"] == []


def test_a_cycle_is_refused_also_through_a_global(served):
    assert codes(put(served, "Self", "{{prompt:self}}")) == ["prompt_cycle"]
    put_global(served, "Tone", "Formal")
    put_global(served, "Rules", "{{prompt:Tone}}")
    assert codes(put_global(served, "Tone", "{{prompt:Rules}}")) == ["prompt_cycle"]
    assert codes(put_global(served, "Tone", "{{prompt:Rules}}", trial=["acme"])) == ["prompt_cycle"]
    refused = put(served, "Tone", "{{prompt:Rules}}")
    assert "Rules → Tone → Rules" in refused.json()["problems"][0]["message"]
    assert served.api("GET", "/prompts/Tone").json()["origin"] == "global"


def test_a_reset_that_would_make_a_cycle_is_refused(served):
    put_global(served, "Rules", "{{prompt:Tone}}")
    put(served, "Rules", "Ours")
    put(served, "Tone", "{{prompt:Rules}}")
    assert set(codes(served.api("DELETE", "/prompts/Rules"))) == {"prompt_cycle"}


def test_a_global_that_makes_a_cycle_in_a_service_is_saved_with_a_warning_and_calls_go_on(served):
    put(served, "Tone", "Warm. {{prompt:Rules}}")
    give(served, "{{prompt:Tone}}")
    warnings = put_global(served, "Rules", "No advice. {{prompt:Tone}}").json()["warnings"]
    assert [warning["code"] for warning in warnings] == ["unknown_prompt", "prompt_cycle"]
    assert warnings[1]["message"].startswith("In Acme: ")
    assert told(served) == "Warm. No advice. {{prompt:Tone}}"
    assert served.api("GET", "/prompts/Tone").json()["warnings"][0]["code"] == "prompt_cycle"
    assert put(served, "Unrelated", "Text").status_code == 200
    assert put(served, "Tone", "Warm.").json()["warnings"] == []


def test_a_doubling_chain_is_refused_from_either_end(served):
    for number in range(4):
        put(served, f"p{number}", f"{{{{prompt:p{number + 1}}}}}" * 2).raise_for_status()
    assert set(codes(put(served, "p4", "x" * 20_000))) == {"prompt_too_big"}
    put(served, "p4", "x" * 10_000).raise_for_status()
    assert codes(put(served, "top", "{{prompt:p0}}" * 2)) == ["prompt_too_big"]


def test_a_prompt_cannot_push_an_agent_over_the_limit(served):
    most = "x" * (limits().file_bytes // 3)
    give(served, "", steps=[{"slug": "pay", "prompt": "{{prompt:Tone}}" * 3}])
    [problem] = put(served, "Tone", most).json()["problems"]
    assert (problem["file"], problem["severity"]) == ("agents/desk/steps/pay/prompt.md", "error")
    [warning] = put_global(served, "Tone", most).json()["warnings"]
    assert warning["code"] == "prompt_too_big"
    assert told(served) == most * 2 + "{{prompt:Tone}}"


def test_a_prompt_is_no_function_and_may_share_a_name_with_one(served):
    offer(served)
    put(served, "greet", "from lib.crm import find").raise_for_status()
    assert call(served)["reply"] == "hello"
    for path in ("/functions?limit=500", "/libraries", "/agents/desk/tools"):
        assert "prompt" not in served.api("GET", path).text
    assert served.api("GET", "/functions/prompt.greet").status_code == 404
    assert served.api("DELETE", "/functions/prompt.greet").status_code == 404
    assert served.api("PUT", "/functions/prompt.greet", json=files(make_pair())).status_code == 422
    assert served.api("PUT", "/agents/desk", json={"functions": ["prompt.greet"]}).status_code == 422
    assert served.api("POST", CALLS, json={"name": "prompt.greet"}).json()["error"]["code"] == "not_available"
