"""Code that would get past a question which nobody has approved."""

import pytest

from tests.support.api_agent import offer
from tests.support.approving import call_refund, open_shop, payments
from tests.support.cast import make_pair


@pytest.fixture
def shop(web_server):
    return open_shop(web_server())


def paying(shop):
    return f'air.http_post("{shop.url}/pay", json=air.args["order"])'


@pytest.mark.parametrize(
    ("order", "code"), [("A" * 2001, "limit_exceeded"), (" ", "refused")], ids=["long", "blank"]
)
def test_a_text_that_cannot_be_asked_ends_the_call_whatever_it_catches(served, shop, order, code):
    asking = 'try:\n    await air.require_approval(air.args["order"])\nexcept Exception:\n    pass'
    offer(served, make_pair("refund", f"{asking}\nawait {paying(shop)}", order="string"))

    result = call_refund(served, order)

    assert (payments(shop), result["error"]["code"]) == ([], code)


@pytest.mark.parametrize("before_paying", ["pass", 'air.continue_in_background("It is being paid.")'])
def test_what_is_gathered_with_a_question_starts_nothing_once_that_is_asked(served, shop, before_paying):
    lines = [
        "async def pay():",
        f"    {before_paying}",
        f"    await {paying(shop)}",
        "async def check():",
        '    await air.require_approval("Refund it?")',
        "await air.gather(*[step() for step in (check, pay)])",
    ]
    offer(served, make_pair("refund", "\n".join(lines), order="string"))

    result = call_refund(served)

    assert result["reply"].startswith("Nothing has been done yet.")
    assert result["events"][0]["id"] and payments(shop) == []
