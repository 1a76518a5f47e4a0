"""An agent's variables, through their form."""

import re

import pytest

from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import create_agent, delete_agent, save_agent
from functions_app.actions.deleting import delete_function
from functions_app.actions.functions import save_function
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.queries.variable_values import variable_values
from tests.support.cast import reading
from tests.support.erasing import agree, answer_of, question
from tests.support.variables_page import fields_of
from vault.masking import MASK
from vault.models import Secret

PAGE = "/agents/support/variables/"
SECRET = "live-4f9a71c2e8"


def values(agent):
    return {name: (each.value, each.secret) for name, each in variable_values(agent).items()}


class Form:
    """The page as a browser holds it, from the moment that it was opened."""

    def __init__(self, person, agent):
        self.person, self.ids = person, dict(agent.variables.values_list("name", "pk"))
        self.fields = fields_of(person.page(PAGE))

    def tick(self, name, ticked):
        self.fields[f"secret_{self.ids[name]}"] = "on" if ticked else ""
        return self

    def save(self, button=(), **typed):
        self.sent = self.fields | {f"value_{self.ids[name]}": value for name, value in typed.items()}
        return self.person.send(PAGE, self.sent | dict(button))

    def erase(self, button=(), **typed):
        """Saves, is asked first, and agrees."""
        assert self.save(button, **typed).status_code == 409
        return agree(self.person, self.person.home + PAGE, self.sent | dict(button))


@pytest.fixture
def agent(cast):
    save_function(cast.editor.actor, pair=reading("url", "api_key"))
    agent = create_agent(cast.editor.actor, name="Support", functions=["greet"])
    Form(cast.editor, agent).save(url="https://a.example", api_key=SECRET)
    return agent


FILLED = {"url": ("https://a.example", False), "api_key": (SECRET, True)}


def test_saving_an_agent_leads_to_the_values_that_it_lacks(cast):
    response = cast.editor.send("/agents/-/new/", name="Support", functions=["lookup_order"])
    assert response.url == "/s/acme" + PAGE
    assert "needs 2 more values" in cast.editor.page(PAGE)


def test_every_change_in_what_an_agent_resolves_to_makes_its_variables(cast):
    platform, editor = platform_actor(cast.owner.user), cast.editor.actor
    save_function(platform, pair=reading("a"))
    agent = create_agent(editor, name="Support", functions=["greet"])
    for actor, name in [(platform, "b"), (editor, "c"), (editor, "d"), (platform, "e")]:
        save_function(actor, pair=reading(name))
    assert "".join(values(agent)) == "abcd"
    delete_function(editor, name="greet")
    assert "".join(values(agent)) == "abcde"


def test_a_secret_is_never_shown_again(cast, agent):
    page = cast.admin.page(PAGE)
    assert SECRET not in page and MASK in page and "Set by editor@example.com" in page
    assert SECRET.encode() not in bytes(Secret.objects.get().ciphertext)
    assert 'name="clear"' in page and 'name="clear"' not in cast.viewer.page(PAGE)


def test_an_untouched_form_and_the_mask_change_nothing(cast, agent):
    assert Form(cast.admin, agent).save().status_code == 302
    Form(cast.admin, agent).save(api_key=MASK)
    cast.admin.send(PAGE + "paste/", text=f"api_key={MASK}")
    assert values(agent) == FILLED
    assert set(agent.variables.values_list("set_by", flat=True)) == {"editor@example.com"}


def test_a_stale_form_does_not_undo_a_colleagues_change(cast, agent):
    stale = Form(cast.editor, agent)
    Form(cast.admin, agent).save(url="https://b.example")
    stale.save(api_key="another")
    assert values(agent) == {"url": ("https://b.example", False), "api_key": ("another", True)}


def test_what_is_typed_as_a_secret_stays_one_though_a_colleague_made_it_plain(cast, agent):
    stale = Form(cast.editor, agent)
    Form(cast.admin, agent).tick("api_key", False).erase()
    stale.save(api_key="another")
    assert values(agent)["api_key"] == ("another", True)


def test_plain_to_secret_encrypts_and_secret_to_plain_clears(cast, agent):
    Form(cast.editor, agent).tick("url", True).tick("api_key", False).erase()
    assert values(agent) == {"url": ("https://a.example", True), "api_key": ("", False)}
    assert Secret.objects.filter(owner__startswith="agent/").count() == 1
    assert "a.example" not in cast.editor.page(PAGE)


def test_clearing_a_secret_or_deleting_its_agent_empties_the_vault(cast, agent):
    Form(cast.editor, agent).erase({"clear": "api_key"})
    assert (values(agent)["api_key"], Secret.objects.count()) == (("", True), 0)
    Form(cast.editor, agent).save(api_key=SECRET)
    cast.editor.send("/agents/support/delete/")
    assert not Secret.objects.exists()


def test_an_unused_variable_keeps_its_value_until_it_is_removed(cast, agent):
    save_function(cast.editor.actor, pair=reading("url"))
    assert cast.editor.page(PAGE).count(">Unused<") == 1 and values(agent) == FILLED
    Form(cast.editor, agent).erase({"remove": "api_key"})
    assert (list(values(agent)), Secret.objects.count()) == (["url"], 0)


@pytest.mark.parametrize(
    ("button", "loss"),
    [
        ({"clear": "api_key"}, "the secret value of api_key"),
        ({"remove": "api_key"}, "the secret value of api_key"),
        ({"remove": "url"}, "the value of url"),
    ],
)
def test_nothing_changes_until_the_question_is_answered(cast, agent, button, loss):
    save_agent(cast.editor.actor, slug="support", functions=[])
    form = Form(cast.editor, agent)
    form.save(button, url="https://b.example")
    asked = question(cast.editor, "/s/acme" + PAGE, form.fields | button)
    assert f"This erases {loss} for good" in asked and values(agent) == FILLED


def test_agreeing_to_erase_a_secret_does_not_erase_a_colleagues_newer_one(cast, agent):
    fields = Form(cast.editor, agent).fields | {"clear": "api_key"}
    answer = answer_of(question(cast.editor, "/s/acme" + PAGE, fields))
    Form(cast.admin, agent).save(api_key="a newer one")
    assert "This erases" in question(cast.editor, "/s/acme" + PAGE, fields | answer)
    assert values(agent)["api_key"] == ("a newer one", True)


def test_an_admin_alone_can_remove_an_unused_locked_secret(cast, agent):
    change_variables(cast.admin.actor, agent=agent, changes=[VariableChange("api_key", hosts=["a.example"])])
    save_function(cast.editor.actor, pair=reading("url"))
    assert "Remove api_key" in cast.admin.page(PAGE) and "Remove api_key" not in cast.editor.page(PAGE)
    assert Form(cast.editor, agent).save({"remove": "api_key"}).status_code == 403
    Form(cast.admin, agent).erase({"remove": "api_key"})
    assert (list(values(agent)), Secret.objects.count()) == (["url"], 0)


def test_a_value_typed_for_an_agent_that_was_replaced_is_not_called_saved(cast, agent):
    stale = Form(cast.editor, agent)
    delete_agent(cast.admin.actor, slug="support")
    replacement = create_agent(cast.admin.actor, name="Support", functions=["greet"])
    page = stale.save(api_key="typed-just-now").text
    assert "removed meanwhile" in page and "typed-just-now" not in page
    assert re.search(r'name="secret_\d+"[^>]*checked', page) and re.search(r'name="seen_\d+" value="1', page)
    assert values(replacement) == {"url": ("", False), "api_key": ("", True)}


def test_a_variable_that_is_read_again_is_not_removed(cast, agent):
    save_agent(cast.editor.actor, slug="support", functions=[])
    stale = Form(cast.editor, agent)
    save_agent(cast.admin.actor, slug="support", functions=["greet"])
    assert "because greet reads it" in stale.save({"remove": "api_key"}).text
    assert values(agent) == FILLED


def test_a_refused_form_changes_nothing_and_does_not_echo_the_secret(cast, agent):
    page = Form(cast.editor, agent).save(url="x" * 300_000, api_key="typed-just-now").text
    assert "limit of 256 KB" in page and "typed-just-now" not in page and values(agent) == FILLED


def test_a_plain_value_that_looks_like_a_credential_is_pointed_out(cast, agent):
    hook = "https://hooks.slack.com/services/T0000000/B0000000/" + "aB3x" * 6
    change_variables(cast.editor.actor, agent=agent, changes=[VariableChange("url", hook)])
    assert "looks like a credential" in cast.editor.page(PAGE)


@pytest.mark.parametrize("name", ["", "n" * 200, "two\nlines"])
def test_an_impossible_name_in_the_code_does_not_jam_the_form(cast, agent, name):
    cast.editor.edit("save", reading("url", name), 1)
    Form(cast.editor, agent).save(url="https://b.example")
    assert values(agent)["url"] == ("https://b.example", False)


@pytest.mark.parametrize(
    "text",
    [
        "url=a#b\napi_key=${c} d",
        "\ufeff# Ours\r\n\r\nexport URL = 'a#b'  # note\r\nAPI_KEY=\"${c} d\"\r\nOTHER=1\r\n",
    ],
)
def test_pasted_env_text_sets_the_values(cast, agent, text):
    cast.editor.send(PAGE + "paste/", text=text, only_listed="on")
    assert values(agent) == {"url": ("a#b", False), "api_key": ("${c} d", True)}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("api_key: hush-hush", "NAME=value, and close"),
        ('api_key="hush-hush', "close any quote"),
        ("api_key=“hush-hush”", "curly quotes"),
        ("url=hush-hush", "another value"),
    ],
)
def test_a_bad_env_line_sets_nothing_and_is_not_quoted(cast, agent, line, reason):
    page = cast.editor.send(PAGE + "paste/", text=f"url=new\n\n{line}").text
    assert "line 3" in page and reason in page and "hush-hush" not in page
    assert values(agent) == FILLED
