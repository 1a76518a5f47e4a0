"""Someone with one function on one agent meets the rest of the product only when it is needed."""

import re

from bs4 import BeautifulSoup

from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import create_agent
from functions_app.actions.functions import create_function, save_function
from functions_app.formats.function.kinds import PROMPT
from functions_app.formats.function.pair import Pair
from functions_app.models import Run
from tests.support.cast import make_pair
from tests.support.tabs import Tab

LATER = re.compile(
    r"trial|approval|librar|sign-in|oauth|replay|\bstore\b|prompts|named prompt", re.IGNORECASE
)
READS_A_KEY = 'air.reply_to_llm(air.get_config("shop_key"))'
MARK = "# OAuth sign-in for shop_key:\n#   grant: client_credentials\n#   token_url: https://a.example/t"


def in_sight(html):
    """The text of a page whose menus, folds and tabs have not been opened."""
    page = BeautifulSoup(html, "html.parser").body
    for each in page.select("script, template, [hidden], details:not([open]) > :not(summary)"):
        each.extract()
    return page.get_text(" ")


def give_to_an_agent(cast, body):
    save_function(cast.admin.actor, pair=make_pair(body=body))
    create_agent(cast.admin.actor, name="Support", functions=["greet"])


def test_the_way_to_a_first_agent_names_nothing_that_comes_later(cast):
    give_to_an_agent(cast, READS_A_KEY)
    functions = ["/functions/", "/functions/-/new/", "/functions/greet/"]
    agents = ["/agents/", "/agents/-/new/", "/agents/support/", "/agents/support/variables/", "/variables/"]
    met = {path: LATER.findall(in_sight(cast.admin.page(path))) for path in functions + agents}
    assert met == {path: [] for path in met}


def test_a_sign_in_comes_into_sight_when_the_code_says_that_it_needs_one(cast):
    give_to_an_agent(cast, f"{MARK}\n{READS_A_KEY}")
    assert "Sign in with OAuth" in in_sight(cast.admin.page("/agents/support/variables/"))
    assert "Sign in with OAuth" not in cast.editor.page("/agents/support/variables/")


def test_prompts_join_the_sidebar_once_there_has_been_one(cast):
    assert 'href="/s/acme/prompts/"' in cast.editor.page("/agents/-/new/")
    assert 'href="/s/acme/prompts/-/new/"' in cast.editor.page("/agents/")
    create_function(cast.editor.actor, name="prompt.Tone", description="", kind=PROMPT)
    assert cast.editor.send("/prompts/Tone/delete/").status_code == 302
    assert "Prompts" in in_sight(cast.editor.page("/agents/"))
    assert "Prompts" not in in_sight(cast.stranger.page("/agents/"))
    create_function(platform_actor(cast.owner.user), name="prompt.Rules", description="", kind=PROMPT)
    assert "Prompts" in in_sight(cast.stranger.page("/agents/"))


def test_replay_comes_with_the_first_real_call(cast):
    save_function(cast.editor.actor, pair=make_pair())
    cast.editor.edit("run", make_pair(), arguments="{}")
    assert "Replay" not in in_sight(cast.editor.page("/functions/greet/"))
    head = cast.editor.actor.service.functions.get().head
    Run.objects.update(source=Run.Source.API, revision=head)
    assert "Replay" in in_sight(cast.editor.page("/functions/greet/"))


def test_really_send_mail_is_offered_for_code_that_sends_some_also_through_a_library(cast):
    sending = 'async def tell(air):\n    await air.send_email("a@example.com", "Hello", "Hello")\n'
    save_function(cast.editor.actor, pair=Pair("lib.post", sending))
    save_function(cast.editor.actor, pair=make_pair())
    tab = Tab(cast.editor, "/functions/greet/")
    assert "data-sends-mail" not in tab.html
    tab.files["code"] = "from lib.post import tell\n" + tab.text
    assert "data-sends-mail" in tab.post("check")["panels"]["mail-mark"]


def test_a_new_agent_starts_with_the_viewers_zone_and_the_services_own_functions(cast):
    save_function(cast.editor.actor, pair=make_pair("zebra"))
    save_function(platform_actor(cast.owner.user), pair=make_pair("aardvark"))
    cast.editor.cookies["airscript_zone"] = "Australia%2FSydney"
    page = BeautifulSoup(cast.editor.page("/agents/-/new/"), "html.parser")
    assert page.select_one("[name=time_zone] [selected]").text == "Australia/Sydney"
    assert page.select_one("[name=functions]")["value"] == "zebra"
