import threading

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from functions_app.formats.service.disk import load_files
from functions_app.models import PlaygroundModel
from tests.support.api_agent import eventually
from tests.support.api_desk import Desk
from tests.support.cast import make_pair
from tests.support.chatting import KEY, PAGE, make_agent
from tests.support.live import sign_in
from tests.support.model_server import scripted_model
from tests.support.paths import EXAMPLES
from tests.support.servers import Reply


@pytest.fixture
def shop(cast, web_server):
    """The server that the agent's function `stock` asks."""
    shop = web_server()
    body = (
        'air.send_interim_message_to_user("One moment, please.")\n'
        f'response = await air.http_request("GET", "{shop.url}/stock")\n'
        'air.reply_to_llm(air.args["sku"] + ": " + response["text"])'
    )
    recap = make_pair("recap", 'air.reply_to_llm([air.args["count"], air.history[0]])', count="integer")
    make_agent(cast, make_pair("stock", body, sku="string"), recap)
    return shop


def open_playground(page, served):
    page.goto(f"{served.url}/s/acme{PAGE}")
    page.locator("#playground[data-ready]").wait_for()
    return page.get_by_role("log")


def violations(page):
    # To preload, axe copies each imported stylesheet inline, which the content policy blocks.
    return Axe().run(page, options={"preload": False}).response["violations"]


def say(page, text):
    expect(page.get_by_role("button", name="Send")).to_be_enabled()
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


def test_a_model_holds_a_whole_conversation(shop, served, web_server, page):
    released = threading.Event()
    shop.route("/stock", lambda request: released.wait(60) and "4 left")
    turns = [
        [("stock", {"sku": "A-1"})],
        "We have four.",
        Reply(status=429),
        Reply(delay=3600),
        "You are welcome.",
    ]
    model = scripted_model(web_server(), turns)
    page.goto(f"{served.url}/platform/model/")
    sign_in(page)
    page.get_by_label("URL").fill(f"{model.url}/v1")
    page.get_by_label("Model", exact=True).fill("small")
    page.get_by_label("Key", exact=True).fill(KEY)
    page.get_by_role("button", name="Save model").click()
    page.get_by_text("A key is stored").wait_for()

    chat = open_playground(page, served)
    say(page, "Is A-1 in stock?")
    expect(chat).to_contain_text("One moment, please.")
    expect(chat).to_contain_text("Running")
    released.set()
    expect(chat).to_contain_text("We have four.")
    expect(page.locator(".trace .reply")).to_have_text("A-1: 4 left")
    expect(page.locator(".timeline")).to_contain_text("/stock")

    say(page, "Thanks")
    expect(chat).to_contain_text("limiting requests")
    assert violations(page) == []
    page.get_by_role("button", name="Try again").click()
    eventually(lambda: len(model.requests) == 4)
    page.get_by_role("button", name="Stop").click()
    expect(chat).to_contain_text("Stopped before the model had finished.")
    # The page says so at once, and the server once it sees the request go.
    eventually(lambda: "Stopped before" in page.request.get(page.url).text().partition('id="stop-notice"')[0])
    page.get_by_role("button", name="Try again").click()
    expect(chat).to_contain_text("You are welcome.")
    before = page.locator("#chat-log").inner_text()
    page.reload()
    assert page.locator("#chat-log").inner_text() == before
    assert (model.turns, model.refusals) == ([], [])


def test_an_admin_plays_the_model_by_hand(shop, served, page):
    shop.hang("/stock")
    page.goto(served.url)
    sign_in(page)
    chat = open_playground(page, served)
    expect(page.get_by_text("No model is set")).to_be_visible()
    say(page, "I need help")
    expect(chat).to_contain_text("I need help")

    page.get_by_label("sku").fill("A-1")
    page.get_by_role("button", name="Call", exact=True).click()
    expect(chat).to_contain_text("One moment, please.")
    expect(chat.get_by_text("It may have acted")).to_be_hidden()
    page.get_by_role("button", name="Stop").click()
    expect(chat).to_contain_text("Unfinished")
    expect(chat.get_by_text("It may have acted")).to_be_visible()

    page.get_by_label("Function", exact=True).select_option("recap")
    page.get_by_label("count").fill("3")
    page.get_by_role("button", name="Call", exact=True).click()
    expect(page.locator(".trace .reply")).to_have_text('[3, {"role": "user", "content": "I need help"}]')
    assert violations(page) == []
    page.reload()
    expect(chat).to_contain_text("One moment, please.")
    expect(page.locator("#chat-log > li")).to_have_count(4)

    page.route("**/say/", lambda route: route.abort())
    say(page, "Not lost")
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    expect(page.get_by_label("Message")).to_have_value("Not lost")

    page.get_by_label("Message").clear()
    page.get_by_label("Caller's number").fill("+15550100")
    page.get_by_role("button", name="New conversation").click()
    expect(page.locator("#chat-state")).to_contain_text("+15550100")
    expect(page.locator("#chat-log > li")).to_have_count(0)


@pytest.fixture
def receptionist(served, calcom, twilio, web_server):
    """Gives the example's playground, and a model that moves it on to its second step."""
    desk = Desk(served, "receptionist")
    desk.put(name="Receptionist")
    desk.connect(calcom)
    desk.connect(twilio)
    files = load_files(EXAMPLES / "receptionist")[0]
    assert served.api("PUT", "/bundle?force=true", json={"files": files}).status_code == 200
    model = scripted_model(web_server(), [[("start_booking", {"repair": "brakes"})], "Your address?"])
    PlaygroundModel.objects.create(base_url=f"{model.url}/v1", model="small")
    return f"{served.url}/s/acme/agents/receptionist/playground/"


def test_a_laptop_shows_each_steps_functions_six_fields_and_the_reply(receptionist, page):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(receptionist)
    sign_in(page)
    page.locator("#playground[data-ready]").wait_for()
    say(page, "My brakes squeak")
    expect(page.locator("#function")).to_contain_text("confirm_email")
    page.get_by_text("Play the model").click()
    page.locator("#function").select_option("confirm_email")
    page.locator("[data-argument=email]").fill("caller@example.com")
    page.keyboard.press("Enter")
    expect(page.locator("#function")).to_have_value("list_slots")

    page.locator("#function").select_option("book_slot")
    expect(page.locator("[data-argument]")).to_have_count(6)
    form = page.locator(".by-hand")
    assert form.evaluate("form => form.scrollHeight <= form.clientHeight")
    page.get_by_role("button", name="Call", exact=True).click()
    expect(page.locator(".hand-reply")).to_have_count(2)
    expect(page.locator(".hand-reply").last).to_be_in_viewport(ratio=1)
    assert violations(page) == []
    page.get_by_role("button", name="book_slot").click()
    expect(page.locator(".trace .reply").last).to_be_in_viewport()
