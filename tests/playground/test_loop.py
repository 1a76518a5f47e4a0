from datetime import timedelta

import pytest
from django.utils import timezone

from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from functions_app.models import Chat, Conversation, Run
from functions_app.playground.entries import INTERRUPTED
from tests.support.cast import make_pair
from tests.support.chatting import PAGE, make_agent, post, say, stream, use_model
from tests.support.model_server import Plain


def test_the_model_gets_instructions_tools_and_each_calls_reply(cast, web_server):
    make_agent(cast, make_pair("greet", 'air.reply_to_llm("Hi " + air.args["who"])', who="string"))
    calls = [("greet", {"who": "Zürich"}), ("greet", {"who": "東京"})]
    model = use_model(cast, web_server(), [calls, "<b>Greeted</b> both."])
    assert "Greeted</b> both." in say(cast.editor, "Greet them")
    body = model.requests[-1].json()
    assert [tool["function"]["name"] for tool in body["tools"]] == ["greet"]
    assert body["messages"][0]["content"].startswith("Be brief.")
    assert [(each["role"], each["content"]) for each in body["messages"][1:]] == [
        ("user", "Greet them"),
        ("assistant", None),
        ("tool", "Hi Zürich"),
        ("tool", "Hi 東京"),
    ]
    assert [run.source for run in Run.objects.all()] == ["playground"] * 2
    page = cast.editor.page(PAGE)
    assert "Hi 東京" in page
    assert "&lt;b&gt;Greeted" in page
    assert "Greet them" not in cast.admin.page(PAGE)


@pytest.mark.parametrize(
    ("body", "turns"),
    [
        ("pass", 1),
        ("air.send_interim_message_to_user('Wait.')", 1),
        ("air.loop_back = True", 2),
        ("air.reply_to_llm('x')", 2),
        ("raise ValueError('no')", 2),
    ],
)
def test_only_a_reply_a_failure_or_loop_back_gives_another_turn(cast, web_server, body, turns):
    make_agent(cast, make_pair("act", body))
    model = use_model(cast, web_server(), [[("act", {})], "Second turn."])
    shown = say(cast.editor)
    assert ("Second turn." in shown) == (turns == 2)
    assert ("the model was not asked again" in shown) == (turns == 1)
    assert len(model.requests) == turns


def test_a_model_that_keeps_calling_is_stopped_and_may_go_on(cast, web_server, set_limits):
    set_limits(playground_turns=2)
    make_agent(cast, make_pair())
    model = use_model(cast, web_server(), [[("greet", {})]] * 2 + ["Done."])
    assert "stopped after 2 turns" in say(cast.editor)
    assert len(model.requests) == 2
    assert "Done." in stream(cast.editor, "retry")


def test_tools_and_instructions_are_fetched_before_every_turn(cast, web_server):
    make_agent(cast, make_pair())

    def edit_agent(request):
        save_agent(cast.editor.actor, slug="support", prompt="Be kind.", functions=[])
        return [("greet", {})]

    model = use_model(cast, web_server(), [edit_agent, "Done."])
    assert "Done." in say(cast.editor)
    assert model.requests[1].json()["messages"][0]["content"].startswith("Be kind.")
    assert "tools" not in model.requests[1].json()


def test_the_model_gets_includes_expanded_but_not_in_a_users_words(cast, web_server):
    make_agent(cast, make_pair())
    save_function(cast.editor.actor, pair=Pair("prompt.Tone", "Be warm."))
    save_agent(cast.editor.actor, slug="support", prompt="{{prompt:Tone}}")
    model = use_model(cast, web_server(), ["Done."])
    say(cast.editor, "{{prompt:Tone}}")
    system, user = model.requests[0].json()["messages"]
    assert system["content"].startswith("Be warm.")
    assert user["content"] == "{{prompt:Tone}}"


def test_made_up_names_and_broken_json_go_back_to_the_model(cast, web_server):
    make_agent(cast, make_pair(who="string"))
    calls = [("greet", '{"who": '), ("no such!\0", "[1]"), ("", "")]
    model = use_model(cast, web_server(), [calls, "Sorry."], provider=Plain())
    assert "Sorry." in say(cast.editor)
    assert sorted(run.error_code for run in Run.objects.all()) == [
        "invalid_arguments",
        *["not_available"] * 2,
    ]
    assert "JSON" in model.requests[1].json()["messages"][3]["content"]


def test_an_ended_conversation_stops_the_loop_and_takes_no_more(cast, web_server):
    make_agent(cast, make_pair())

    def end(request):
        Conversation.objects.update(ended=True, variables={"items": "gold"})
        return [("greet", {}), ("greet", {})]

    model = use_model(cast, web_server(), [end, "Never said."])
    shown = say(cast.editor)
    assert "Ended" in shown
    assert '"gold"' in shown
    assert (len(model.requests), Run.objects.count()) == (1, 1)
    assert "has ended" in post(cast.editor, "say", text="More").json()["error"]["message"]


def test_a_call_by_hand_reads_the_chat_and_a_model_can_take_over(cast, web_server):
    make_agent(cast, make_pair("recap", "air.reply_to_llm(air.history)"))
    post(cast.editor, "new", caller=" +15550100 ")
    stream(cast.editor, "say", text="I need help")
    assert '"content": "I need help"' in stream(cast.editor, "call", name="recap", arguments="{}")
    assert Run.objects.get().caller == "+15550100"
    model = use_model(cast, web_server(), ["Taking over."])
    assert "Taking over." in say(cast.editor)
    roles = [message["role"] for message in model.requests[0].json()["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "user"]


def test_a_caller_that_is_typed_before_the_first_call_counts(cast):
    make_agent(cast, make_pair())
    stream(cast.editor, "call", name="greet", caller=" +15550100 ")
    stream(cast.editor, "call", name="greet", caller="+15550199")
    post(cast.editor, "new", caller="+15550100")
    stream(cast.editor, "call", name="greet", caller="+15550123")
    callers = Run.objects.order_by("pk").values_list("caller", flat=True)
    assert list(callers) == ["+15550100", "+15550100", "+15550123"]


def test_a_chat_goes_on_after_a_call_that_never_ended(cast, web_server):
    make_agent(cast, make_pair())
    stream(cast.editor, "call", name="greet")
    chat = Chat.objects.get()
    del chat.entries[0]["result"]
    chat.entries.append({"id": "e", "kind": "event", "event": {"type": "step", "step": "billing"}})
    chat.save()
    assert "Unfinished" in cast.editor.page(PAGE)
    assert "Moved to the step <code>billing" in cast.editor.page(PAGE)
    model = use_model(cast, web_server(), ["Still here."])
    assert "Still here." in say(cast.editor)
    assert model.requests[0].json()["messages"][2]["content"] == INTERRUPTED


def test_a_new_conversation_empties_the_chat_and_stops_the_old_one(cast, web_server):
    make_agent(cast, make_pair())

    def restart(request):
        post(cast.editor, "new")
        return [("greet", {})]

    use_model(cast, web_server(), [restart])
    assert "another tab has started a new one" in say(cast.editor)
    assert (Chat.objects.get().entries, Run.objects.count()) == ([], 0)
    assert post(cast.editor, "say", text="Hi", conversation="playground-old").status_code == 409


def test_viewers_strangers_and_bad_input_change_nothing(cast):
    make_agent(cast, make_pair())
    assert "<form" not in cast.viewer.page(PAGE).partition("<main")[2]
    assert "No model is set" in cast.editor.page(PAGE)
    for verb in ("say", "call", "retry", "new"):
        assert post(cast.viewer, verb, text="Hi", name="greet").status_code == 403
        assert post(cast.stranger, verb, text="Hi", name="greet").status_code == 404
    assert cast.viewer.get(f"/s/acme{PAGE}offer/").status_code == 403
    for verb, fields in [
        ("say", {"text": " "}),
        ("say", {"text": "a\0"}),
        ("say", {"text": "a" * 300_000}),
        ("call", {}),
        ("call", {"name": "greet", "arguments": "\0"}),
        ("new", {"caller": "1" * 300}),
    ]:
        assert post(cast.editor, verb, **fields).status_code == 422
    assert not Chat.objects.exists()


def test_a_chat_that_an_earlier_release_stored_with_broken_arguments_goes_on(cast, web_server):
    make_agent(cast, make_pair())
    stream(cast.editor, "say", text="Hi")
    broken = {"id": "a1b2c3d4e", "kind": "call", "name": "greet", "arguments": '{"n": NaN}', "turn": "t"}
    Chat.objects.update(entries=[*Chat.objects.get().entries, broken])
    model = use_model(cast, web_server(), ["Going on."], provider=Plain())
    assert "Going on." in stream(cast.editor, "retry")
    assert model.requests[0].json()["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize("swept", [False, True])
def test_a_chat_whose_conversation_expired_says_so_and_does_not_start_it_afresh(cast, swept):
    make_agent(cast, make_pair())
    stream(cast.editor, "say", text="Yesterday's words")
    Conversation.objects.update(used_at=timezone.now() - timedelta(hours=25))
    if swept:
        Conversation.objects.all().delete()
    for _ in range(2):
        page = cast.editor.page(PAGE)
        assert "This conversation has expired" in page and "Yesterday" in page
        assert "has expired" in cast.editor.page(f"{PAGE}offer/")
    assert "has expired" in post(cast.editor, "call", name="greet").json()["error"]["message"]
    post(cast.editor, "new")
    Conversation.objects.all().delete()
    assert "Expired" not in stream(cast.editor, "say", text="An empty chat has nothing to lose")
    assert "hello" in stream(cast.editor, "call", name="greet")
