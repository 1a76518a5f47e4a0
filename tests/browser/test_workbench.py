"""The editors' panes, and the help while typing."""

import pytest
from playwright.sync_api import expect

from tests.support.cast import make_pair
from tests.support.chatting import make_agent
from tests.support.live import Editor, visit
from tests.support.screens import faults_of

FUNCTION, YAML = "/functions/greet/", "/agents/support/functions.yaml/"
BODY = '# Not air.history\nair.reply_to_llm(air.args["city"])'


@pytest.fixture(autouse=True)
def agent(cast):
    make_agent(cast, make_pair(body=BODY, city="string"))


def sizes(page):
    side, outputs, run = (page.locator(f"#{id}").bounding_box() for id in ("side", "outputs", "try-it"))
    return {"side": round(side["width"]), "outputs": round(outputs["height"]), "run": round(run["height"])}


def drag(page, name, *, right=0, down=0):
    box = page.get_by_role("separator", name=name).bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y + down, steps=3)
    page.mouse.up()


@pytest.mark.parametrize(("path", "field"), [(FUNCTION, "code"), (YAML, "text")])
def test_the_text_has_the_room_and_panes_resize_fold_and_stay_so(served, page, path, field):
    visit(page, served, path)
    editor, first = Editor(page, field), sizes(page)
    lines = "({ env: { editor } }) => editor.container.clientHeight / editor.renderer.lineHeight"
    assert editor.element.evaluate(lines) >= 28

    drag(page, "Width of the side panes", right=-100)
    drag(page, "Height of the bottom pane", down=-150)
    page.get_by_role("separator", name="Height of Try it").press("ArrowDown")
    chosen = sizes(page)
    assert chosen["side"] == pytest.approx(first["side"] + 100, abs=2)
    assert chosen["outputs"] == pytest.approx(first["outputs"] + 150, abs=2)
    assert chosen["run"] < first["run"]

    page.get_by_role("button", name="Bottom pane").click()
    page.reload()
    Editor(page, field)
    expect(page.locator("#problems")).to_be_hidden()
    assert editor.element.evaluate(lines) >= 35
    assert faults_of(page) == []
    page.get_by_role("tab", name="Problems").click()
    assert sizes(page) == chosen

    page.get_by_role("separator", name="Width of the side panes").dblclick()
    page.get_by_role("separator", name="Height of the bottom pane").press("Enter")
    assert sizes(page) == {**first, "run": chosen["run"]}


def test_a_result_comes_into_view_from_a_folded_pane_and_on_a_phone(served, page):
    visit(page, served, FUNCTION)
    Editor(page)
    city, reply = page.locator("[data-argument=city]"), page.locator(".reply").last
    page.get_by_role("button", name="Bottom pane").click()
    city.fill("Bern")
    city.press("Enter")
    expect(reply).to_be_in_viewport(ratio=1)

    page.set_viewport_size({"width": 390, "height": 600})
    city.fill("Basel")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(reply).to_have_text("Basel")
    expect(reply).to_be_in_viewport(ratio=1)
    head = page.locator(".workbench-head").bounding_box()
    badge = page.get_by_role("tabpanel", name="Result").get_by_text("Succeeded")
    assert badge.bounding_box()["y"] > head["y"] + head["height"]

    page.goto(f"{served.url}/s/acme/agents/support/playground/")
    city.fill("Chur")
    page.get_by_role("button", name="Call", exact=True).click()
    expect(reply).to_be_in_viewport(ratio=1)


def test_hovering_over_a_member_describes_it(served, page):
    visit(page, served, FUNCTION)
    code, notes = Editor(page), page.locator(".hover-notes")
    code.element.get_by_text("reply_to_llm").hover(force=True)
    expect(notes).to_contain_text("air.reply_to_llm(message)")
    expect(notes).to_contain_text("The result for the model.")
    code.replace("air.reply_to_llm", "air.send_message_to_user")
    expect(code.element.locator(".underline")).to_have_count(1)
    code.element.get_by_text("send_message_to_user").hover(force=True)
    expect(notes.locator("p")).to_contain_text("await")
    expect(notes.locator("dd")).to_contain_text("Straight to the user.")
    code.replace("air.send_message_to_user", "await air.store.increment")
    code.element.get_by_text("increment").hover(force=True)
    expect(notes.locator("dd")).to_contain_text("Adds to a stored count")


@pytest.mark.parametrize("delay", [0, 40])
def test_enter_starts_a_line_after_a_whole_word_a_comment_or_a_string(served, page, delay):
    visit(page, served, FUNCTION)
    code = Editor(page)
    for line in ("x = air.args", "x = air.history", "# Fresh air.", "# air.get_config('", '"""Fresh air.'):
        code.fill("\n")
        page.keyboard.type(f"{line}\ny = 1", delay=delay)
        assert f"{line}\ny = 1" in code.text


def test_enter_completes_an_unfinished_word(served, page):
    visit(page, served, FUNCTION)
    code = Editor(page)
    for start, typed, completed in [
        ("x = air", ".hist", "x = air.history"),
        ("air", ".reply", "air.reply_to_llm()"),
        ("await air", ".sto", "await air.store.get()"),
        ("await air.store", ".inc", "await air.store.increment()"),
        ("store = air.store\nawait store", ".del", "store = air.store\nawait store.delete()"),
        ("x = air.args[", '"c', 'x = air.args["city"'),
        ('x = f"{air', ".cont", 'x = f"{air.context'),
    ]:
        code.fill(start)
        page.keyboard.type(typed)
        expect(page.locator(".ace_autocomplete")).to_be_visible()
        page.keyboard.press("Enter")
        assert code.text == completed
