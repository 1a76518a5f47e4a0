"""Prompts on their own pages, most of which they share with functions."""

import re

import pytest
from django.utils.html import strip_tags

from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import save_agent
from functions_app.actions.deleting import delete_function
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.agent import StepSpec
from functions_app.models import AuditEntry
from functions_app.queries.prompts import prompts_of
from tests.support.cast import make_pair
from tests.support.tabs import Tab

TONE = "/prompts/Tone%20of%20voice/"


def save(actor, name, text, **options):
    return save_function(actor, pair=Pair(f"prompt.{name}", text), **options)


def texts(person):
    return prompts_of(person.actor.scope).texts


def words(html):
    """What a page's main part says."""
    main = re.sub(r"<script.*?</script>", "", html[html.index("<main") :])
    return " ".join(strip_tags(main.replace("<", " <")).split())


@pytest.fixture
def platform(cast):
    return platform_actor(cast.owner.user)


@pytest.fixture
def editor(cast):
    """Acme has the prompt Tone of voice, which a prompt, an agent and a step include."""
    actor = cast.editor.actor
    save(actor, "Tone of voice", "Be warm.\n")
    save(actor, "Rules", "No advice. {{prompt:tone of voice}}\n")
    step = StepSpec("pay", "{{prompt:Tone of voice}}")
    save_agent(actor, slug="desk", name="Desk", prompt="{{prompt:Tone of voice}}", steps=[step])
    return cast.editor


def test_the_empty_list_teaches_the_include(cast):
    assert "{{prompt:Tone}}" in cast.editor.page("/prompts/")
    assert "New prompt" not in cast.viewer.page("/prompts/")
    assert "No global prompts yet" in cast.owner.get("/platform/prompts/").text


def test_the_list_says_where_each_comes_from_and_what_includes_it(editor, platform, cast):
    save(platform, "Guardrails", "Global text")
    save(platform, "Hours", "Nine to five")
    save(editor.actor, "Hours", "Always")
    save(platform, "Hours", "Ten to five")
    shown = words(editor.page("/prompts/"))
    assert "Guardrails Global Global text Not included" in shown
    assert "Hours Customised Global has changed Always" in shown
    assert "Be warm. Agent: Desk Agent: Desk, step pay Prompt: Rules" in shown
    assert "Guardrails" not in editor.page("/prompts/?q=WARM")
    assert "Rules" not in cast.stranger.page("/prompts/")
    assert "Hours 1 copy behind" in words(cast.owner.get("/platform/prompts/").text)


def test_a_new_prompt_gets_a_tidy_name_and_opens_blank(cast):
    assert 'value="Begrüßung"' in cast.editor.page("/prompts/-/new/?name=Begrüßung")
    made = cast.editor.send("/prompts/-/new/", name=" Kurze  Begrüßung ")
    assert Tab(cast.editor, made.url.removeprefix(cast.editor.home)).text == ""
    assert texts(cast.editor) == {"Kurze Begrüßung": ""}
    again = cast.editor.send("/prompts/-/new/", name="KURZE begrüßung")
    assert "There is already a prompt named Kurze Begrüßung" in again.text
    assert "at least one letter or digit" in cast.editor.send("/prompts/-/new/", name="-").text


def test_the_editor_checks_expands_and_saves(editor):
    tab = Tab(editor, "/prompts/rules/")
    assert tab.url == "/s/acme/prompts/Rules/"
    assert "No advice. Be warm." in tab.html
    answer = tab.fill("<b>{{prompt:Tone of voice}} {{prompt:Lost}}").post("check")
    assert "&lt;b&gt;Be warm. {{prompt:Lost}}" in answer["panels"]["expanded"]
    assert [problem["code"] for problem in answer["problems"]] == ["unknown_prompt"]
    assert answer["words"] == {"prompts": ["Tone of voice"]}
    assert "Draft" in editor.page("/prompts/")
    assert tab.reload().save() == "Saved revision 2."


def test_the_editor_refuses_a_cycle_and_keeps_the_text(editor):
    tab = Tab(editor, TONE).fill("{{prompt:Rules}}")
    assert tab.save() == "Not saved. This would make a cycle of prompts."
    assert "Rules → Tone of voice → Rules" in tab.post("check")["panels"]["problems"]
    assert tab.reload().text == "{{prompt:Rules}}"
    assert texts(editor)["Tone of voice"] == "Be warm.\n"


def test_a_stale_save_shows_what_it_would_replace(editor):
    tab = Tab(editor, TONE).fill("Mine.")
    save(editor.actor, "Tone of voice", "Theirs.")
    assert tab.save().startswith("Someone saved first Tone of voice has changed")
    assert tab.save_over() == "Saved revision 3."


def test_the_platforms_editor_opens_on_the_trial_and_warns_of_a_services_cycle(editor, platform, cast):
    save(editor.actor, "Hours", "{{prompt:Guardrails}}")
    save(platform, "Guardrails", "Released.")
    save(platform, "Guardrails", "Tried.", trial=["acme"])
    tab = Tab(cast.owner, "/prompts/Guardrails/", home="/platform")
    assert tab.text == "Tried."
    problems = tab.fill("{{prompt:Hours}}").post("check")["panels"]["problems"]
    assert "In Acme: Hours includes itself: Hours → Guardrails → Hours." in problems
    assert cast.owner.get(f"{tab.url}rename/").url == f"{tab.url}services/"
    assert "On trial" in editor.page("/prompts/")
    assert not re.search("On trial|Tried", cast.stranger.page("/prompts/"))


def test_a_global_is_customised_merged_restored_and_reset(cast, platform):
    save(platform, "Tone of voice", "One.\n\nTwo.\n")
    editor = cast.editor
    assert Tab(editor, TONE).fill("Ours.\n\nTwo.\n").save() == "Saved as your own copy."
    save(platform, "Tone of voice", "One.\n\nTheirs.\n")
    assert "Theirs." in editor.page(f"{TONE}compare/")
    editor.send(f"{TONE}merge/")
    assert Tab(editor, TONE).save() == "Saved revision 4."
    assert texts(editor) == {"Tone of voice": "Ours.\n\nTheirs.\n"}
    editor.send(f"{TONE}history/2/", base_revision=4)
    assert texts(editor) == {"Tone of voice": "Ours.\n\nTwo.\n"}
    assert editor.send(f"{TONE}delete/").url == "/s/acme/prompts/"
    assert texts(editor) == {"Tone of voice": "One.\n\nTheirs.\n"}


@pytest.mark.parametrize("verb", ["delete", "rename"])
def test_deleting_or_renaming_says_what_includes_it(editor, verb):
    page = editor.page(f"{TONE}{verb}/")
    assert "Included by Desk agent Desk, step pay agent Rules prompt" in words(page)
    assert 'href="/s/acme/agents/desk/steps/pay/"' in page


def test_a_prompt_is_cloned_renamed_deleted_and_brought_back(editor):
    assert 'value="Tone of voice copy"' in editor.page(f"{TONE}clone/")
    assert editor.send(f"{TONE}clone/", name="Old tone").url == "/s/acme/prompts/Old%20tone/"
    editor.send("/prompts/old tone/rename/", name="Spare")
    assert editor.get("/s/acme/prompts/Old tone/").url == "/s/acme/prompts/Spare/"
    editor.send("/prompts/Spare/delete/")
    assert "Deleted prompts" in editor.page("/prompts/")
    address = re.search(r'action="(/s/acme/prompts/-/deleted/\d+/)"', editor.page("/prompts/-/deleted/"))[1]
    assert "Spare is back." in editor.post(address, follow=True).text
    logged = AuditEntry.objects.filter(action__startswith="prompt.").values_list("action", flat=True)
    assert list(logged[:4]) == ["prompt.bring_back", "prompt.delete", "prompt.rename", "prompt.save"]


@pytest.mark.parametrize("verb", ["clone", "rename"])
def test_a_new_name_cannot_close_a_cycle(cast, verb):
    save(cast.editor.actor, "A", "{{prompt:B}}")
    save(cast.editor.actor, "B", "{{prompt:C}}")
    assert "includes itself" in cast.editor.send(f"/prompts/A/{verb}/", name="C").text
    assert list(texts(cast.editor)) == ["A", "B"]


def test_a_prompt_that_would_close_a_cycle_cannot_come_back(cast):
    gone = save(cast.editor.actor, "A", "{{prompt:B}}")
    delete_function(cast.editor.actor, name="prompt.A")
    save(cast.editor.actor, "B", "{{prompt:A}}")
    answer = cast.editor.post(f"/s/acme/prompts/-/deleted/{gone.pk}/", follow=True)
    assert "A cannot come back yet" in answer.text


def test_a_draft_of_a_deleted_prompt_can_go_on_in_a_new_one(editor):
    Tab(editor, TONE).fill("Typed.")
    delete_function(editor.actor, name="prompt.Tone of voice")
    assert "Your draft" not in editor.page("/functions/")
    address = re.search(r'href="(/s/acme/prompts/-/drafts/\d+/)"', editor.page("/prompts/"))[1]
    assert "prompt.Tone" not in editor.get(address).text
    assert editor.post(address, {"name": "New tone"}).url == "/s/acme/prompts/New%20tone/"
    assert Tab(editor, "/prompts/New tone/").text == "Typed."


def test_no_page_of_a_prompt_shows_its_stored_name_or_calls_it_a_function(editor, platform, cast):
    save(platform, "Hours", "Nine to five")
    save(editor.actor, "Hours", "Always")
    save(platform, "Hours", "Ten to five")
    pages = ["", "history/", "history/2/", "compare/", "clone/", "rename/", "delete/"]
    for address in [f"/s/acme/prompts/Hours/{page}" for page in pages] + [
        f"/platform/prompts/Hours/{page.replace('2', '1')}" for page in pages
    ]:
        response = cast.owner.get(address, follow=True)
        assert response.status_code == 200, address
        shown = words(response.text).replace("Global functions", "")
        assert not re.search(r"prompt\.Hours|[Ff]unction|[Ll]ibrar", shown), (address, shown)


def test_the_functions_pages_know_no_prompt(editor):
    save_function(editor.actor, pair=make_pair("Rules"))
    save(editor.actor, "Gone", "Text")
    delete_function(editor.actor, name="prompt.Gone")
    for page in ("/functions/", "/functions/?q=warm", "/functions/-/deleted/", "/functions/Rules/"):
        assert not re.search("Tone of voice|Gone|prompts/Rules", editor.page(page)), page
    assert "Deleted" not in editor.page("/functions/")
    assert editor.get("/s/acme/functions/prompt.Rules/").status_code == 404
    for page in ("/functions/-/new/", "/functions/-/new-library/", "/functions/Rules/rename/"):
        assert editor.send(page, name="prompt.New", description="No.").status_code == 200
    assert list(texts(editor)) == ["Rules", "Tone of voice"]
