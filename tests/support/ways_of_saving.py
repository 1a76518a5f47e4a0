"""Ways in which editors save one and the same text, which is indented by two spaces a level."""

import re

import pytest


def with_tabs(text):
    return re.sub("(?m)^(  )+", lambda margin: "\t" * (len(margin[0]) // 2), text)


def with_blank_lines(text):
    return "\n" + text.replace("\n", "\n \t\n") + "\n\n"


WAYS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old_mac": lambda text: text.replace("\n", "\r"),
    "mixed_line_ends": lambda text: text.replace("\n", "\r\n", 2),
    "tabs": with_tabs,
    "blank_lines": with_blank_lines,
    "trailing_spaces": lambda text: text.replace("\n", " \t\n"),
    "no_last_line_end": str.rstrip,
    "all_at_once": lambda text: "\ufeff" + with_blank_lines(with_tabs(text)).replace("\n", "\r\n"),
}
every_way = pytest.mark.parametrize("saved", WAYS.values(), ids=WAYS)
