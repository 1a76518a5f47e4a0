"""A message to the user, as safe HTML and as plain text for voice."""

import html
import re

import nh3

from functions_app.failures import over_limit
from functions_app.runtime.outputs import Outputs

# Parsing HTML takes time that grows with the square of its nesting.
MOST_TAGS = 5000
_LINE_END = re.compile(r"(?:<br>|</?(?:p|div|li|ul|ol|tr|table|h[1-6]|blockquote|pre|hr)\b[^<>]*>)\s*")
_CELL_END = re.compile(r"</t[dh]>")


def render_message(source: str, outputs: Outputs) -> tuple[str, str]:
    """Gives a message's plain text and its safe HTML, both redacted."""
    if source.count("<") > MOST_TAGS:
        raise over_limit(f"A message held more than {MOST_TAGS:,} HTML tags, the limit for one.")
    markup = nh3.clean(outputs.text(source))
    text = _spoken(markup)
    # Dropping tags and reading entities can put a secret together again.
    redacted = outputs.text(text)
    if redacted != text:
        return redacted, html.escape(redacted)
    return text, outputs.text(markup)


def _spoken(markup: str) -> str:
    """Gives the words without their tags, with a line for each block."""
    if "<" in markup:
        spaced = _CELL_END.sub(" ", _LINE_END.sub("\n", markup))
        lines = nh3.clean(spaced, tags=set()).splitlines()
        markup = "\n".join(line.strip() for line in lines if line.strip())
    return html.unescape(markup)
