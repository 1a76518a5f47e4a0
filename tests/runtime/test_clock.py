"""The clock, the sleeps and the random numbers of the modules, live and in a saved test."""

import asyncio
import json
from datetime import UTC, datetime, timedelta
from textwrap import dedent, indent

import pytest

from functions_app.formats.function.pair import Pair, check_pair
from functions_app.outbound.http import HttpResponse
from functions_app.runtime.effects import Effects
from functions_app.runtime.recording import StaleRun, with_test
from functions_app.runtime.records import Recorded
from functions_app.runtime.saved_tests import run_tests
from tests.support.calling import call
from tests.support.sandboxes import needs_proc

IMPORTS = "import asyncio, collections, datetime, random, time, uuid\n"
NOW = datetime(2030, 1, 31, 23, 30, tzinfo=UTC)
# A callback, which moves the clock into the sandbox.
CALLBACK = "seen = collections.defaultdict(lambda: time.time())\n"
DRAWS = "air.reply_to_llm([random.random(), random.Random().random(), uuid.uuid4(), air.uuid()])\n"

either_clock = pytest.mark.parametrize("start", ["", pytest.param(CALLBACK, marks=needs_proc)])


def pair_of(body, tests=""):
    code = f"{IMPORTS}async def run(air):\n{indent(dedent(body), '    ')}\n"
    return Pair("f", code, '{"name": "f", "description": "d"}', tests)


def kept(body, *, effects=None, code_now=None):
    """Runs the body, and gives the test that the run becomes when its code is no longer known."""
    result = call(IMPORTS + body, effects=effects)
    run = Recorded(result.arguments, result.inputs, result.as_json(), result.trace)
    pair = with_test(pair_of(code_now or body), run, None)
    [outcome] = run_tests(pair, check_pair(pair))
    assert outcome.differences == []
    return outcome.test


def in_saved_test(body):
    pair = pair_of(body, "- {name: t, now: '2030-02-01T00:30:00+01:00'}")
    [outcome] = run_tests(pair, check_pair(pair))
    assert outcome.result.error is None
    return outcome.result.reply


@either_clock
def test_a_saved_tests_now_governs_every_way_to_read_the_clock(start):
    readings = """[
        datetime.datetime.now(),
        datetime.datetime.now(datetime.timezone(datetime.timedelta(hours=2))),
        datetime.date.today(),
        time.time(),
        time.strftime("%d %H:%M"),
    ]"""
    assert json.loads(in_saved_test(f"{start}air.reply_to_llm({readings})")) == [
        "2030-01-31T23:30:00",
        "2030-02-01T01:30:00+02:00",
        "2030-01-31",
        NOW.timestamp(),
        "31 23:30",
    ]


@either_clock
def test_a_saved_tests_sleeps_move_its_clock_in_place_of_waiting(start):
    body = """
        started = time.monotonic()
        while time.monotonic() < started + 100:
            time.sleep(20)
            await asyncio.sleep(20)
            await air.sleep(10)
        air.reply_to_llm([datetime.datetime.now(), air.time()])
    """
    assert in_saved_test(start + dedent(body)) == '["2030-01-31T23:31:40", "2030-01-31T23:31:40+00:00"]'


def test_the_clock_can_be_read_in_a_dataclass_and_a_special_method():
    body = """
        import dataclasses
        @dataclasses.dataclass
        class Note:
            made: float = dataclasses.field(default_factory=lambda: time.time())
            def __str__(self):
                return str([self.made, datetime.date.today().year])
        air.reply_to_llm(str(Note()))
    """
    assert json.loads(in_saved_test(body)) == [NOW.timestamp(), 2030]
    live = call(IMPORTS + dedent(body))
    assert json.loads(live.reply)[0] >= datetime.fromisoformat(live.inputs["now"]).timestamp()


@pytest.mark.parametrize(
    "use",
    [
        "list(itertools.takewhile(read, [1]))",
        "list(itertools.groupby([1], key=read))",
        "bisect.bisect_left([1], 1, key=read)",
        "json.dumps(\n    {1},\n    default=read,\n)",
        "json.loads('1.5', parse_float=read)",
    ],
)
def test_the_clock_can_be_read_in_a_modules_callback(use):
    read = "import bisect, itertools\ndef read(_):\n    times.append(time.time())\n    return 1\n"
    assert in_saved_test(f"times = []\n{read}{use}\nair.reply_to_llm(times[0])") == str(NOW.timestamp())


def test_where_the_host_cannot_be_asked_the_author_is_told_what_to_do():
    error = call("import hmac, json\njson.dumps({1}, default=lambda _: hmac.compare_digest('a', 'a'))").error
    assert "Work the value out beforehand" in error.message and error.line == 3


def test_a_run_records_the_time_that_it_read_and_no_other():
    result = call(IMPORTS + "air.reply_to_llm(datetime.datetime.now(datetime.timezone.utc))")
    assert result.inputs["now"] == result.reply
    assert "now" not in call(IMPORTS + "time.monotonic(), datetime.date(2030, 1, 1)").inputs


def test_a_stopwatch_never_runs_backwards():
    times = iter([NOW, NOW.replace(hour=1)])
    body = IMPORTS + "air.reply_to_llm(time.monotonic() - time.monotonic())"
    assert call(body, effects=Effects(now=lambda: next(times))).reply == "0.0"


@pytest.mark.parametrize("sleep", ["time.sleep", "await asyncio.sleep"])
class TestSleeping:
    @needs_proc
    def test_it_gives_up_the_worker_and_uses_no_computing(self, sleep, parking_at_once, sessions, set_limits):
        set_limits(compute_seconds=0.1)
        body = f"started = time.time()\n{sleep}(0.2)\nair.reply_to_llm(time.time() - started > 0.19)"
        assert call(IMPORTS + body).reply == "true"
        assert len(sessions.pids) == 2

    def test_longer_than_a_call_lasts_ends_the_call_at_once(self, sleep):
        error = call(f"{IMPORTS}try:\n    {sleep}(3600)\nexcept Exception:\n    pass").error
        assert error.code == "timeout" and "would wait 3600 s" in error.message


@pytest.mark.parametrize("options", ["", "return_exceptions=True"])
def test_what_is_gathered_overlaps(options):
    all_waiting = asyncio.Barrier(3)

    async def request(_request):
        await all_waiting.wait()
        return HttpResponse(200, {}, "fine")

    async def sleep(_seconds):
        await all_waiting.wait()

    get = "air.http_get('http://127.0.0.1/')"
    body = f"{IMPORTS}air.reply_to_llm(await asyncio.gather({get}, asyncio.sleep(1), {get}, {options}))"
    assert call(body, effects=Effects(request=request, sleep=sleep)).reply == '["fine", null, "fine"]'


def test_random_values_repeat_in_a_saved_test():
    assert in_saved_test(DRAWS * 2) == in_saved_test(DRAWS * 2)


@needs_proc
@pytest.mark.parametrize("seed", [0, None])
def test_random_values_go_on_after_a_park(seed, parking_at_once, sessions):
    effects = Effects(seed=seed)
    parked = call(IMPORTS + (DRAWS + "time.sleep(0.02)\n") * 2 + DRAWS, effects=effects).reply
    assert len(sessions.pids) == 3
    assert len({value for line in parked.split("\n") for value in json.loads(line)}) == 12
    assert (parked == call(IMPORTS + DRAWS * 3, effects=effects).reply) is (seed is not None)


def test_live_calls_share_no_random_values_even_after_one_that_set_a_seed(sessions):
    values = []
    for _ in range(3):
        in_saved_test(DRAWS)
        values += json.loads(call(IMPORTS + DRAWS + "random.seed(1)").reply)
    assert len(set(values)) == 12
    assert len(set(sessions.pids)) < len(sessions.pids)


def test_a_kept_run_reads_the_same_time_even_after_a_sleep():
    test = kept("time.sleep(0.01)\nair.reply_to_llm(datetime.datetime.now())")
    assert datetime.fromisoformat(test.expect.reply) == test.now.replace(tzinfo=None) + timedelta(
        seconds=0.01
    )


def test_a_kept_run_does_not_expect_its_random_values():
    assert kept(DRAWS).expect.reply is None


@pytest.mark.parametrize("seed", [0, 1, 7])
def test_a_random_choice_is_not_taken_for_a_change_of_code(seed):
    assert kept("air.reply_to_llm(random.choice('ab'))", effects=Effects(seed=seed)).expect.ok


def test_a_change_of_code_is_still_noticed():
    with pytest.raises(StaleRun):
        kept("air.reply_to_llm('a')", code_now="air.reply_to_llm('b')")
