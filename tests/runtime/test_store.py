"""`air.store`, from a function's code down to the store's interface."""

import asyncio
import json
from dataclasses import asdict

import pytest

from functions_app.formats.function.pair import Pair
from functions_app.outbound.locks import Lock
from functions_app.runtime.effects import Effects
from functions_app.runtime.found_credentials import logged_result
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.script import script_tool
from functions_app.runtime.stores import MemoryStore, Place, Stored
from functions_app.runtime.trace import FIELD_LENGTH
from functions_app.runtime.values import CallInput, Conversation, VariableValue
from tests.support.calling import call, entries, tool, value_of

LOCKED = VariableValue("qzxjv-locked", secret=True, lock=Lock(("crm.example.com",)))
SESSION = "qzxjv<wkq&made up/9731"
MARK = "[redacted stored secret]"
KEEP = f"await air.store.set('session', {SESSION!r}, secret=True)"


def holding(key, value, *, secret=False):
    return Effects(store=MemoryStore({Place("agent", key): Stored(value, secret)}), mail=None)


def everything(result):
    return json.dumps([result.arguments, result.inputs, result.trace, logged_result(result)])


def test_each_operation_gives_its_answer_and_is_in_the_timeline():
    result = call("""
        store = air.store
        air.reply_to_llm([
            await store.get("a", len) is len,
            await store.set("a", {"n": (1, 2)}, ttl=60),
            await store.set("a", 5, if_absent=True),
            await store.get("a"),
            await store.get("a", scope="service"),
            await store.increment(42, ttl=1.5),
            await store.increment("42", -3),
            await store.increment("42", 0.5),
            await store.delete("a"),
        ])
    """)
    assert result.reply == '[true, true, false, {"n": [1, 2]}, null, 1, -2, -1.5, null]'
    shown = [{name: entry[name] for name in entry.keys() - {"kind", "at_ms"}} for entry in result.trace]
    a, counter = {"scope": "agent", "key": "a"}, {"operation": "increment", "scope": "agent", "key": "42"}
    assert shown == [
        a | {"operation": "get", "found": False},
        a | {"operation": "set", "value": {"n": [1, 2]}, "stored": True, "if_absent": False, "ttl": 60},
        a | {"operation": "set", "value": 5, "stored": False, "if_absent": True, "ttl": None},
        a | {"operation": "get", "found": True, "value": {"n": [1, 2]}},
        a | {"operation": "get", "found": False, "scope": "service"},
        counter | {"by": 1, "value": 1, "ttl": 1.5},
        counter | {"by": -3, "value": -2, "ttl": None},
        counter | {"by": 0.5, "value": -1.5, "ttl": None},
        a | {"operation": "delete"},
    ]


def test_empty_and_odd_values_come_back_as_themselves():
    result = call(r"""
        for value in (None, 0, 0.0, False, "", [], {}, "a\0b", "東京😀", 10**30, "é" * 30_000):
            await air.store.set("k", value)
            assert repr(await air.store.get("k", "default")) == repr(value), value
            assert not await air.store.set("k", 1, if_absent=True)
    """)
    assert result.error is None
    assert "\\u0000" not in json.dumps(result.trace)


def test_it_works_in_a_library_and_within_gather():
    library = "async def visit(store):\n    return await store.increment('visits')\n"
    code = (
        "from lib.counting import visit\n"
        "async def run(air):\n"
        "    counts = await air.gather(*[visit(air.store) for _ in range(3)])\n"
        "    read = await air.gather(air.store.get('visits'), air.store.get(1, 2))\n"
        "    air.reply_to_llm([sorted(counts), *read])\n"
    )
    function = script_tool(Pair("f", code, '{"name": "f", "description": "d"}'), {"counting": library})
    assert call(function).reply == "[[1, 2, 3], 3, 2]"


def test_a_function_that_does_not_use_it_gets_none_of_its_code():
    assert "store.get" not in tool("air.reply_to_llm(air.args.get('store_id'))").execute.__self__.program
    assert "store.get" in tool("store = air.store").execute.__self__.program


def test_a_function_can_catch_each_bad_argument():
    complaints = {
        "get('')": "ValueError: A key",
        "get('k' * 201)": "ValueError: A key",
        "get('a\\n')": "ValueError: A key",
        "get(None)": "TypeError: `key`",
        "get(True)": "TypeError: `key`",
        "delete(1.5)": "TypeError: `key`",
        "get('k', scope='user')": "ValueError: `scope`",
        "get('k', scope=None)": "TypeError: `scope`",
        "set('k', 1, ttl=0)": "ValueError: `ttl`",
        "set('k', 1, ttl=float('nan'))": "ValueError: `ttl`",
        "set('k', 1, ttl=1_900_000_000)": "ValueError: `ttl`",
        "increment('k', ttl='60')": "TypeError: `ttl`",
        "increment('k', ttl=True)": "TypeError: `ttl`",
        "increment('k', True)": "TypeError: `by`",
        "increment('k', float('inf'))": "ValueError: `by`",
        "increment('k', float('nan'))": "ValueError: `by`",
        "increment('count', 2**63 - 1)": "ValueError: A count",
        "increment('text')": "TypeError: air.store.increment needs",
        "set('k', [float('nan')])": "ValueError: The store keeps JSON",
        "set('k', b'abc')": "TypeError: The store keeps JSON",
        "set('k', json.loads('[' * 70 + ']' * 70))": "ValueError: This value is nested",
        "set('k', {'sid': 'abc'}, secret=True)": "TypeError: With `secret=True`",
    }
    body = "await air.store.set('text', 'a')\nawait air.store.set('count', 1)\n"
    for statement in complaints:
        body += f"try:\n    await air.store.{statement}\n"
        body += "except Exception as error:\n    air.reply_to_llm(f'{type(error).__name__}: {error}')\n"
    result = call(body + "assert await air.store.get('k', 'absent') == 'absent'")
    assert result.error is None
    for line, start in zip(result.reply.split("\n"), complaints.values(), strict=True):
        assert line.startswith(start)
    assert [entry["key"] for entry in entries(result, "store") if "error" in entry] == ["count", "text"]


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("await air.store.set('k', 'é' * 33_000)", "more than 64 KB"),
        ("[await air.store.get('k') for _ in range(201)]", "200 store operations"),
        ("[await air.store.set('k', f'token{n}', secret=True) for n in range(21)]", "20 stored secrets"),
        ("await air.store.set('k', 'x' * 8193, secret=True)", "longer than 8 KB"),
        ("await air.store.set('k', '%' * 1001, secret=True)", "more than 1,000 bytes"),
    ],
)
def test_going_over_a_limit_ends_the_call(statement, named):
    error = call(f"try:\n    {statement}\nexcept Exception:\n    pass").error
    assert error.code == "limit_exceeded"
    assert named in error.message


def visit_from(caller, effects):
    body = "air.reply_to_llm(await air.store.increment('visits', scope='caller'))"
    return call(body, effects=effects, conversation=Conversation(caller=caller))


def test_each_caller_has_one_memory_however_the_number_is_written():
    effects = Effects()
    callers = ["+44 20 7946 0001", "+442079460001", "+442079460002", "private@example.com", "unknown-17"]
    results = [visit_from(caller, effects) for caller in callers]
    assert [result.reply for result in results] == ["1", "2", "1", "1", "1"]
    assert results[0].inputs == {"caller": "+44 20 7946 0001"}


def test_callers_without_a_number_share_no_memory():
    effects = Effects()
    withheld = ["Anonymous", "UNKNOWN", "+266696687", "+737 874-2833", "client:Anonymous"]
    for caller in [None, " ", *withheld, '"Anonymous" <sip:anonymous@anonymous.invalid>']:
        assert visit_from(caller, effects).error.code == "refused", caller
    assert effects.store.values == {}


def test_a_secret_is_redacted_also_in_what_came_before_it_was_stored(web_server):
    server = web_server()
    server.route("/login", json.dumps({"sid": SESSION}))
    body = f"""
        sid = json.loads(await air.http_post("{server.url}/login"))["sid"]
        print(sid)
        air.reply_to_llm(sid)
        air.save_variable("sid", sid)
        await air.send_message_to_user("<b>" + air.escape_html(sid) + "</b>")
        await air.store.set("session", sid, secret=True)
        await air.http_get("{server.url}/login", params={{"sid": sid}})
    """
    effects = Effects()
    result = call(body, effects=effects, conversation=Conversation(id="c"))
    assert (result.reply, result.saved, result.messages[0].html) == (MARK, {"sid": MARK}, f"<b>{MARK}</b>")
    assert "qzxjv" not in json.dumps(asdict(result))
    [entry] = entries(result, "store")
    assert (entry["secret"], entry["value"]) == (True, MARK)
    assert effects.store.values == {Place("agent", "session"): Stored(SESSION, secret=True)}
    assert "qzxjv" in server.requests[-1].query["sid"]


@pytest.mark.parametrize(
    "use",
    [
        "air.reply_to_llm([air.url_quote(sid), air.base64_encode('user:' + sid)])",
        "raise ValueError(sid)",
        "air.fail(sid)",
        "await air.require_approval(sid)",
        "await air.send_email('a@example.com', sid, sid)",
    ],
)
def test_a_secret_that_is_read_back_is_in_no_output(use):
    effects = holding("session", SESSION, secret=True)
    result = call(f"sid = await air.store.get('session')\nassert sid[0] == 'q'\n{use}", effects=effects)
    shown = json.dumps(asdict(result))
    assert "qzxjv" not in shown
    assert shown.count(MARK) > 1


def test_attached_bytes_cannot_take_a_stored_secret_along():
    mail = f"await air.send_email('a@example.com', 's', 'b', attachments=[('a.bin', {SESSION.encode()!r})])"
    [entry] = entries(call(f"{KEEP}\n{mail}", effects=Effects(mail=None)), "mail")
    assert "holds a secret" in entry["error"]


def test_an_entry_that_was_cut_earlier_keeps_no_start_of_the_secret():
    result = call(f"await air.search('.' * {FIELD_LENGTH - 10} + {SESSION!r})\n{KEEP}")
    assert "qzxjv" not in json.dumps(result.trace)
    assert entries(result, "search")[0]["cut"] == ["query"]


def test_an_early_answer_is_redacted():
    answers = []

    async def record_early(result):
        answers.append(result)
        return result

    function = tool(f"print({SESSION!r})\n{KEEP}\nair.continue_in_background({SESSION!r})")
    asyncio.run(run_call(function, CallInput({}, {}), Effects(), record_early=record_early))
    [answer] = answers
    assert answer.reply == MARK
    assert "qzxjv" not in json.dumps(asdict(answer))


def test_a_short_secret_leaves_longer_words_and_the_entries_own_words_alone():
    result = call("await air.store.set('k', 'set', secret=True)\nair.reply_to_llm('Settings: reset, set')")
    assert result.reply == f"Settings: reset, {MARK}"
    assert entries(result, "store")[0]["operation"] == "set"


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("set('k', {'auth': ['Bearer ' + key]})", "as text, with `secret=True`."),
        ("set('k', air.base64_encode(key))", "(api_key)"),
        ("set('k', [await air.store.get('session')])", "(stored secret)"),
        ("get('cache:' + key)", "A key of the store cannot hold a secret"),
        ("set('qzxjv-new', 'qzxjv-new', secret=True)", "A key of the store cannot hold a secret"),
        ("set('k', locked)", "is locked, so it cannot be stored"),
        ("set('k', locked, secret=True)", "is locked, so it cannot be stored"),
        ("delete(locked)", "is locked, so it cannot be in a key"),
    ],
)
def test_a_secret_is_not_stored_in_the_open(statement, said):
    effects = holding("session", SESSION, secret=True)
    body = f"key, locked = air.get_config('api_key'), air.get_config('crm')\nawait air.store.{statement}"
    result = call(body, effects=effects, variables={"api_key": "qzxjv-key-1", "crm": LOCKED})
    assert result.error.code == "refused"
    assert said in logged_result(result)["error"]["message"]
    assert "qzxjv" not in json.dumps(asdict(result))
    assert list(effects.store.values) == [Place("agent", "session")]


def test_a_secret_variable_can_be_stored_as_a_secret():
    stored = "await air.store.set('k', air.get_config('api_key'), secret=True)"
    assert value_of(stored, variables={"api_key": SESSION}) is True


@pytest.mark.parametrize(
    ("key", "value", "is_masked"),
    [
        ("access_token", "qzxjv12345", True),
        ("crm_token:42", "qzxjv12345", True),
        ("login", {"refresh_token": "qzxjv12345"}, True),
        ("next_page_token", "qzxjv12345", False),
        ("order:42", "qzxjv12345", False),
    ],
)
def test_the_log_masks_a_plain_value_whose_name_says_that_it_is_a_credential(key, value, is_masked):
    result = call(f"air.reply_to_llm(await air.store.get({key!r}))", effects=holding(key, value))
    assert "qzxjv" in result.reply
    assert ("qzxjv" not in everything(result)) == is_masked
