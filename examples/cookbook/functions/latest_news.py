"""Reads an RSS feed, whose entries hold HTML."""

import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from air import Air

MOST_ITEMS = 5


async def run(air: Air) -> None:
    feed = await air.http_get(air.get_config("feed_url"))
    if feed is None:
        raise RuntimeError("The news feed did not answer.")
    # Without force_list, a feed with one item would give that item in place of a list.
    channel = air.parse_xml(feed, force_list=["item"])["rss"]["channel"]
    items = channel.get("item", [])
    if not items:
        air.reply_to_llm("There is no news.")
    for item in items[:MOST_ITEMS]:
        # An element that is there but empty gives None.
        text = air.html_to_text(item.get("description") or "", links=False)
        summary = textwrap.shorten(text, 200)
        air.reply_to_llm({"title": item.get("title"), "link": item.get("link"), "summary": summary})
