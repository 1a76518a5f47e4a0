"""Each spelling that docs/outbound.md lists is redacted, and nothing else is."""

import html
import json
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus

from hypothesis import given
from hypothesis import strategies as st

from functions_app.runtime.outputs import Outputs
from functions_app.runtime.values import VariableValue
from tests.support.seeded import seeded

MARK = "[redacted api_key]"
AWKWARD = st.sampled_from("aB7 +/=&%\\'\"<>\n\t\x7f\xa0\xadéßİ東\u200b\u2028😀\U000e0001")
CHARACTERS = AWKWARD | st.characters(codec="utf-8", exclude_characters="\0")
# The marks at both ends occur nowhere else, so whatever is left of a secret shows.
SECRETS = st.text(CHARACTERS, max_size=10).map("Qz{}zQ".format)
AROUND = st.text(CHARACTERS.filter(lambda each: each not in "QqZz"), max_size=8)
ESCAPES = [
    str,
    quote,
    quote_plus,
    lambda text: quote(quote(text, safe=""), safe=""),
    json.dumps,
    lambda text: json.dumps(text, ensure_ascii=False),
    lambda text: json.dumps(json.dumps(text)),
    lambda text: json.dumps(text).replace("/", "\\/"),
    repr,
    ascii,
    lambda text: repr(text.encode()),
    html.escape,
    lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode(),
]


def outputs(secret):
    return Outputs({"api_key": VariableValue(secret, True)})


@seeded(40)
@given(SECRETS, AROUND, AROUND)
def test_an_escaped_secret_never_survives(secret, before, after):
    redact = outputs(secret).text
    for escape in ESCAPES:
        redacted = redact(escape(before + secret + after))
        assert MARK in redacted and "Qz" not in redacted and "zQ" not in redacted
        assert redact(redacted) == redacted


@seeded(40)
@given(SECRETS.filter(lambda secret: len(secret) >= 8))
def test_a_long_secret_never_survives_in_another_case(secret):
    assert outputs(secret).value([secret.upper(), {secret.lower(): 1}]) == [MARK, {MARK: 1}]


@seeded(40)
@given(SECRETS, AROUND, AROUND)
def test_in_base64_no_more_is_left_than_the_text_around_a_secret(secret, before, after):
    redact = outputs(secret).text
    for encode in (b64encode, urlsafe_b64encode):
        encoded = encode((before + secret + after).encode()).decode()
        start, end = redact(f"Basic {encoded}").removeprefix("Basic ").split(MARK)
        assert len(start) * 6 <= len(before.encode()) * 8
        assert len(end.rstrip("=")) * 6 < len(after.encode()) * 8 + 6
        assert MARK in redact(quote(encoded, safe=""))


@seeded(40)
@given(SECRETS, AROUND, AROUND)
def test_text_without_the_secret_is_unchanged_even_if_it_comes_close(secret, before, after):
    redact = outputs(secret).text
    for text in (before + after, before + secret[:-2] + after, before + secret[2:] + after):
        if secret.lower() not in text.lower():
            assert [redact(escape(text)) for escape in ESCAPES] == [escape(text) for escape in ESCAPES]
