"""docs/tutorial.md, step by step, with the commands, code and values that it prints."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.live import Editor, require, set_up
from tests.support.paths import DOCS

TUTORIAL = (DOCS / "tutorial.md").read_text()
SHOP, START, CODE, REPLY, CALL = re.findall(r"```\w+\n(.*?)```", TUTORIAL, re.DOTALL)
VALUES = dict(re.findall(r"^\| `(\w+)` \| `(.*)` \|$", TUTORIAL, re.MULTILINE))


@pytest.fixture
def shop_port(tmp_path):
    with subprocess.Popen(
        SHOP.replace("8001", "0"), shell=True, cwd=tmp_path, env={**os.environ, "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE, text=True, start_new_session=True,
    ) as shop:  # fmt: skip
        yield re.search(r"port (\d+)", shop.stdout.readline())[1]
        os.killpg(shop.pid, signal.SIGTERM)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    ).first.click()


def test_the_tutorial_leads_to_a_working_agent(page, start_console, shop_port):
    require(shutil.which("curl"), "curl on the PATH")
    setting, allowed = START.split()[0].replace("8001", shop_port).split("=")
    console = start_console(**{setting: allowed})
    set_up(page, console)

    press(page, "New function")
    page.get_by_label("Name").fill("track_parcel")
    page.get_by_label("Description").fill("Says where a parcel is.")
    press(page, "Create function")
    code = Editor(page)
    press(page, "Edit as a table")
    row = page.locator("#parameters tbody tr")
    row.get_by_label("Name").fill("number")
    row.get_by_label("Description").fill("The parcel's number, such as P-1.")
    press(page, "Apply")
    expect(code.element.locator(".underline").first).to_be_visible()
    code.fill(CODE)
    press(page, "Save")
    expect(page.locator("#toasts")).to_contain_text("Saved revision 2")

    press(page, "Agents")
    press(page, "New agent")
    page.get_by_label("Name", exact=True).fill("Support")
    page.get_by_role("checkbox", name="track_parcel").check()
    press(page, "Create agent")
    for name, value in VALUES.items():
        page.get_by_label(name, exact=True).fill(value.replace("8001", shop_port))
    page.keyboard.press("Enter")
    page.get_by_text("Leave it blank to keep it").wait_for()

    press(page, "track_parcel")
    Editor(page)
    page.locator("[data-argument=number]").fill("P-1")
    press(page, "Run")
    expect(page.locator("#result .reply")).to_have_text(REPLY)
    expect(page.locator("#result .timeline")).to_contain_text("[redacted shop_key]")
    press(page, "Keep as a test")
    expect(page.locator("#tests").get_by_text("Passed")).to_have_count(1)
    press(page, "Save")
    expect(page.locator("#toasts")).to_contain_text("Saved revision 3")

    for name in ("Settings", "API keys", "New key"):
        press(page, name)
    page.get_by_label("Name").fill("Tutorial")
    press(page, "Create key")
    key = page.locator("#key").inner_text().strip()
    call = CALL.replace("8000", str(console.port)).replace("YOUR_KEY", key)
    answer = subprocess.check_output(call, shell=True, env={"PATH": os.environ["PATH"]})
    assert json.loads(answer)["reply"] == REPLY.strip()
    press(page, "Runs")
    expect(page.get_by_role("link", name="track_parcel")).to_have_count(2)
