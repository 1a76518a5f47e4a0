import sys

from tests.support.cast import make_pair
from tests.support.clients import run_client, support_agent
from tests.support.model_server import scripted_model
from tests.support.paths import EXAMPLES
from tests.support.receptionist import ANSWERS, SAID, WHOLE_CALL, install_receptionist

STOCK = make_pair(
    "stock",
    'air.send_interim_message_to_user("One moment.")\nair.reply_to_llm("4 of " + air.args["sku"])',
    sku="string",
)
GOODBYE = make_pair("goodbye", 'await air.send_message_to_user("You said: " + air.history[-1]["content"])')


def test_the_openai_loop_holds_a_whole_conversation(cast, served, web_server):
    support_agent(cast, STOCK, GOODBYE)
    turns = [
        [("stock", {"sku": 1})],
        [("stock", {"sku": "A-1"}), ("stock", {"sku": "B-2"})],
        "Four of each.",
        [("goodbye", {})],
    ]
    model = scripted_model(web_server(), turns)
    command = [sys.executable, EXAMPLES / "openai_loop.py", "support", "scripted"]

    done = run_client(command, cast, served, model, input="Any left?\n\nBye\n")

    assert done.stdout.splitlines() == ["One moment.", "One moment.", "Four of each.", "You said: Bye"]
    assert (done.returncode, model.turns, model.refusals) == (0, [], [])
    last = model.requests[-1].json()
    assert [tool["function"]["name"] for tool in last["tools"]] == ["stock", "goodbye"]
    assert "Be brief." in last["messages"][0]["content"]
    correction, *replies = [each["content"] for each in last["messages"] if each["role"] == "tool"]
    assert "`sku` must be of type" in correction
    assert replies == ["4 of A-1", "4 of B-2"]


def test_the_mcp_client_lists_calls_and_reports_failure(cast, served):
    support_agent(cast, STOCK)

    def run(*arguments):
        done = run_client([sys.executable, EXAMPLES / "mcp_client.py", "support", *arguments], cast, served)
        return done.returncode, done.stdout

    assert run() == (0, "stock: About stock.\n")
    assert run("stock", '{"sku": "A-1"}') == (0, "One moment.\n4 of A-1\n")
    status, said = run("stock")
    assert status == 1 and "`sku` is required" in said


def test_the_openai_loop_stops_when_the_call_ends(cast, served, web_server, calcom, twilio):
    install_receptionist(served, calcom, twilio)
    model = scripted_model(web_server(), WHOLE_CALL)
    command = [
        sys.executable,
        EXAMPLES / "openai_loop.py",
        "receptionist",
        "scripted",
        "--caller",
        "+447700900123",
    ]

    done = run_client(command, cast, served, model, input=f"Hello!\n{SAID}Are you still there?\n")

    assert (done.returncode, done.stdout.splitlines(), model.refusals) == (0, ANSWERS, [])
    assert "Caller: +447700900123" in model.requests[0].json()["messages"][0]["content"]


def test_the_mcp_client_goes_through_steps_in_a_named_conversation(cast, served, calcom, twilio):
    install_receptionist(served, calcom, twilio)

    def status(*arguments):
        command = [sys.executable, EXAMPLES / "mcp_client.py", "receptionist", *arguments]
        return run_client(command, cast, served).returncode

    confirm = ("confirm_email", '{"email": "caller@example.com"}')
    assert status("start_booking", '{"repair": "brakes"}', "--conversation", "mine") == 0
    assert status(*confirm) == 1
    assert status(*confirm, "--conversation", "mine") == 0
