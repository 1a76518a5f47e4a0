"""The preview of an agent's instructions, and what a save says about its includes."""

import html
import re
from datetime import UTC, datetime

import pytest

from functions_app.actions.actors import platform_actor
from functions_app.limits import limits
from functions_app.models import Agent, Step
from tests.support.cast import HTMX
from tests.support.named_prompts import save_prompt
from tests.support.ways_of_saving import every_way


@pytest.fixture
def prompts(cast):
    save_prompt(platform_actor(cast.owner.user), "Guardrails", "Never guess. {{prompt:Tone}}")
    save_prompt(platform_actor(cast.owner.user), "Tone", "Be formal.")
    save_prompt(cast.editor.actor, "Tone", "Be <warm>.\n")
    save_prompt(cast.stranger.actor, "Theirs", "Globex only.")


@pytest.fixture
def still_clock(monkeypatch):
    for module in ("own_prompts", "toolbox"):
        monkeypatch.setattr(
            f"functions_app.queries.{module}.now", lambda: datetime(2030, 1, 7, 9, tzinfo=UTC)
        )


def step(slug, prompt):
    return {"slug": slug, "prompt": prompt, "functions_yaml": "[]\n"}


def preview(person, prompt, query="", **fields):
    address = f"{person.home}/agents/-/preview/?{query}"
    response = person.post(address, {"prompt": prompt, **fields}, headers=HTMX)
    assert response.status_code == 200, response.text
    return response.text


def instructions(page):
    return html.unescape(re.search(r'<pre id="prompt-instructions"[^>]*>(.*?)</pre>', page, re.S)[1])


def half_the_limit():
    return "x" * (limits().file_bytes // 2 + 1)


def test_an_unsaved_prompt_is_previewed_as_the_model_then_gets_it(cast, desk, prompts, still_clock):
    desk.put(prompt="Old.", steps=[step("greet", "Greet. {{prompt:tone}}"), step("book", "Book.")])
    typed = "You book.\r\n{{prompt:guardrails}} {{name}} {{prompt:Theirs}}"

    page = preview(cast.editor, typed, "agent=desk", time_zone="Asia/Tokyo")

    assert desk.put()["prompt"] == "Old."
    cast.editor.send("/agents/desk/", name="Desk", prompt=typed, time_zone="Asia/Tokyo")
    assert instructions(page) == desk.tools()["instructions"]
    assert instructions(page) == (
        "You book.\nNever guess. Be <warm>. {{name}} {{prompt:Theirs}}\n\nGreet. Be <warm>.\n\n"
        "## Context\nDate and time: Monday 2030-01-07 18:00 (Asia/Tokyo)"
    )
    assert "<warm>" not in page and "first step, greet" in page
    assert re.findall(r'<option value="(.*?)"', page) == ["Guardrails", "Tone"]
    for address in re.findall(r'class="chip" href="(.*?)"', page):
        assert cast.editor.get(address).status_code == 200
    assert page.count('class="chip"') == 2


def test_a_step_is_previewed_after_the_agents_prompt(cast, desk, prompts, still_clock):
    desk.put(prompt="{{prompt:Guardrails}}", time_zone="Europe/Zurich")
    page = preview(cast.editor, "Greet.", "step_of=desk")
    cast.editor.send("/agents/desk/steps/-/new/", step="greet", prompt="Greet.")

    assert instructions(page) == desk.tools()["instructions"]
    assert instructions(cast.viewer.page("/agents/desk/steps/greet/")) == instructions(page)
    assert instructions(cast.viewer.page("/agents/desk/")) == instructions(page)


def test_an_unknown_name_is_told_once_with_its_place_and_can_be_created(cast, desk, prompts):
    save_prompt(cast.editor.actor, "Outer", "{{prompt:Inner}}")
    desk.put(prompt="{{prompt:Opening hours}}")

    page = preview(
        cast.editor, "{{prompt:Outer}} {{prompt:Tones}}\n{{prompt:Tones}} {{prompt:con}}", "step_of=desk"
    )

    told = [html.unescape(each) for each in re.findall(r"<p>(.*?), so the model", page)]
    assert told == [
        "In the agent's prompt: There is no prompt named Opening hours",
        "There is no prompt named Tones",
        "There is no prompt named con",
        "In the prompt Outer: There is no prompt named Inner",
    ]
    assert "Did you mean <code>{{prompt:Tone}}</code>?" in page
    offers = re.findall(r'href="([^"]*\?name=[^"]*)"', page)
    assert len(offers) == 3
    assert 'value="Opening hours"' in cast.editor.get(offers[0]).text
    seen_by_a_viewer = cast.viewer.page("/agents/desk/")
    assert "named Opening hours" in seen_by_a_viewer and "Create it" not in seen_by_a_viewer


def test_the_field_is_quiet_without_named_prompts(cast, desk):
    desk.put(prompt='Answer as {"ok": true}, to {{name}}.')
    page = cast.editor.page("/agents/desk/")
    assert '<details class="fold">' in page
    assert "Type {{" not in page and "Includes" not in page and "notice warning" not in page


def test_a_refused_form_previews_what_was_typed(cast, prompts):
    page = cast.editor.send("/agents/-/new/", name="", prompt="{{prompt:Tone}}", time_zone="Mars").text
    assert instructions(page).startswith("Be <warm>.\n\n## Context")


def test_another_services_agent_is_not_previewed(cast, desk):
    desk.put(prompt="Private.")
    assert cast.stranger.send("/agents/-/preview/?step_of=desk").status_code == 404


def test_a_save_warns_of_an_unknown_name(cast, served, desk):
    answer = desk.put(prompt="Fine.", steps=[step("greet", "Hello.\n{{prompt:Tone}}")])

    [warning] = answer["problems"]
    assert (warning["file"], warning["line"]) == ("agents/desk/steps/greet/prompt.md", 2)
    assert (warning["severity"], warning["code"]) == ("warning", "unknown_prompt")
    files = served.api("GET", "/bundle").json()["files"]
    assert served.api("PUT", "/bundle", json={"files": files}).json()["problems"] == [warning]
    saved = cast.editor.send("/agents/desk/steps/-/new/", step="book", prompt="{{prompt:Tone}}")
    assert "There is no prompt named Tone" in cast.editor.get(saved.url).text
    save_prompt(cast.editor.actor, "Tone", "Be warm.")
    assert [problem["code"] for problem in desk.put()["problems"]] == ["no_way_on"]


def test_a_prompt_that_includes_too_much_is_refused(cast, desk):
    save_prompt(cast.editor.actor, "Long", half_the_limit())
    desk.put(prompt="{{prompt:Long}}")
    twice = "{{prompt:Long}}{{prompt:Long}}"

    assert "prompt_too_big" in str(desk.put(422, prompt=twice))
    page = cast.editor.send("/agents/desk/steps/-/new/", step="greet", prompt=twice).text
    assert "steps/greet/prompt.md, line 1: With Long" in page
    assert "With Long, the text grows past the limit" in page
    assert (desk.put()["prompt"], desk.put()["steps"]) == ("{{prompt:Long}}", [])


def test_a_prompt_that_a_global_made_too_big_blocks_no_other_edit(cast, desk):
    desk.put(prompt="{{prompt:Long}}{{prompt:Long}}")
    save_prompt(platform_actor(cast.owner.user), "Long", half_the_limit())

    [warning] = desk.put(name="Renamed")["problems"]
    assert (warning["severity"], warning["code"]) == ("warning", "prompt_too_big")


def test_what_an_earlier_release_stored_still_saves_and_runs(cast, desk):
    desk.put(steps=[step("greet", "")])
    long = "{{prompt:Anything}} ".ljust(limits().file_bytes - 1, "x")
    Agent.objects.update(prompt=long)
    braces = "{{prompt:}} {{ prompt: x }} {{" + half_the_limit()
    Step.objects.update(prompt=braces)

    assert cast.editor.send("/agents/desk/", name="Desk", prompt=f"{long}!").status_code == 302
    assert desk.tools()["instructions"].startswith(f"{long}!\n\n{braces}\n")


@every_way
def test_line_ends_and_margins_reach_the_preview_as_they_reach_the_model(
    cast, desk, prompts, still_clock, saved
):
    typed = saved("Rules:\n  {{prompt:Guardrails}}\n  {{prompt:Unknown}}\n")
    page = preview(cast.editor, typed)
    desk.put(prompt=typed)
    assert instructions(page) == desk.tools()["instructions"]
    assert "?name=Unknown" in page
