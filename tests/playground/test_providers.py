"""What real providers add to their answers, and demand back."""

from functions_app.actions.erasures import erase_person
from functions_app.actions.past_rows import CHATS, Sought, mask_rows
from functions_app.models import Chat, Run
from tests.support.cast import make_pair
from tests.support.chatting import KEY, PAGE, make_agent, say, stream, use_model
from tests.support.model_server import DeepSeek, Gemini, Plain
from tests.support.servers import Reply

GREET = ("greet", {})


def answers_sent(model):
    return [each for each in model.requests[-1].json()["messages"] if each["role"] == "assistant"]


def signature(holder):
    return holder.get("extra_content", {}).get("google", {}).get("thought_signature")


def completion(finish_reason="stop", **message):
    return Reply({"choices": [{"message": message, "finish_reason": finish_reason}]})


def call(arguments, **fields):
    return {"function": {"name": "greet", "arguments": arguments}, **fields}


def test_gemini_gets_each_signature_back_where_it_put_it(cast, web_server):
    make_agent(cast, make_pair())
    gemini = Gemini()
    model = use_model(cast, web_server(), [[GREET, GREET], [GREET], "Done.", "Bye."], provider=gemini)
    assert "Done." in say(cast.editor)
    assert "Bye." in say(cast.editor)
    parallel, single, text = answers_sent(model)
    holders = [*parallel["tool_calls"], *single["tool_calls"], text]
    first, second, third = gemini.signatures[2:5]
    assert [signature(each) for each in holders] == [first, None, second, third]
    assert model.refusals == []


def test_one_chat_goes_through_calls_by_hand_and_three_models(cast, web_server):
    make_agent(cast, make_pair())
    stream(cast.editor, "call", name="greet")
    gemini = use_model(cast, web_server(), [[GREET], "Gemini here."], provider=Gemini())
    assert "Gemini here." in stream(cast.editor, "retry")
    assert signature(answers_sent(gemini)[0]["tool_calls"][0]) == "skip_thought_signature_validator"

    deepseek = use_model(cast, web_server(), [[GREET], "DeepSeek here."], provider=DeepSeek())
    assert "DeepSeek here." in say(cast.editor)
    assert [each["reasoning_content"] for each in answers_sent(deepseek)] == [" ", " ", " ", "Let me think."]
    assert b"extra_content" not in deepseek.requests[-1].body

    plain = use_model(cast, web_server(), ["Plain here."], provider=Plain())
    assert "Plain here." in say(cast.editor)
    assert plain.refusals == []


def test_any_field_goes_back_with_the_id_that_it_refers_to(cast, web_server):
    make_agent(cast, make_pair())
    details = [{"type": "reasoning.encrypted", "id": "tool_1", "data": "AAAA"}]
    calls = [call("{}", id="tool_1", index=0), call("{}", id="tool_1", index=1)]
    turn = completion(content="Looking.", tool_calls=calls, reasoning_details=details, annotations=[], x=None)
    model = use_model(cast, web_server(), [turn, "Done."])
    assert "Done." in say(cast.editor)
    [sent] = answers_sent(model)
    first, second = sent.pop("tool_calls")
    assert sent == {"role": "assistant", "content": "Looking.", "reasoning_details": details}
    assert first["id"] == "tool_1" != second["id"] and "index" not in first


def test_masking_and_erasing_reach_the_fields_and_the_chat_goes_on(cast, web_server):
    make_agent(cast, make_pair())
    thinker = DeepSeek(f"The code is hush-4f9a, the key {KEY}, the town Zürich.")
    model = use_model(cast, web_server(), [[GREET], "Done.", "Still here."], provider=thinker)
    say(cast.editor)
    mask_rows(CHATS, [Chat.objects.get().pk], Sought("CODE", "hush-4f9a"))
    assert not any(secret in str(Chat.objects.get().entries) for secret in (KEY, "hush-4f9a"))
    assert "Still here." in say(cast.editor)
    assert answers_sent(model)[0]["reasoning_content"].startswith("The code is [redacted CODE]")
    erase_person(cast.admin.actor, text="Zürich", dry_run=False)
    assert not Chat.objects.exists()

    gemini = Gemini()
    use_model(cast, web_server(), [[GREET], Reply(status=500), "Signed anew."], provider=gemini)
    say(cast.editor)
    mask_rows(CHATS, [Chat.objects.get().pk], Sought("CODE", gemini.signatures[-1][:8]))
    assert gemini.signatures[-1] not in str(Chat.objects.get().entries)
    assert "Signed anew." in stream(cast.editor, "retry")


def test_content_in_parts_is_joined_and_a_cut_is_marked(cast, web_server):
    make_agent(cast, make_pair())
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Private"}]}
    parts = [thinking, {"type": "text", "text": "It is "}, {"type": "text", "text": "sunny."}]
    turns = [
        completion(content=parts),
        completion("length", content="It is su"),
        completion("length", content=None, reasoning_content="Hm"),
        completion("length", tool_calls=[call("{}"), call("")]),
        completion("content_filter", content="It is"),
    ]
    use_model(cast, web_server(), turns)
    whole = say(cast.editor)
    assert "It is sunny." in whole and "Private" not in whole and "cut off" not in whole
    assert "cut off at the model's length limit" in say(cast.editor)
    assert "cut off" in cast.editor.page(PAGE)
    assert "length limit. It had no text" in say(cast.editor)
    assert "none of its calls was made" in say(cast.editor)
    assert "content filter" in say(cast.editor)
    assert not Run.objects.exists()
