import html
import json
import random
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from vault.masking import Redactor


@seed(1)
@settings(max_examples=40, deadline=None, database=None)
@given(st.text(st.characters(codec="utf-8"), max_size=12), st.sampled_from(["", "u:", "us:", "use:"]))
def test_every_spelling_is_redacted_once(middle, user):
    secret = f"QZ{middle}ZQ"
    redactor = Redactor.named({"key": secret})
    for spelled in (secret, quote(secret), quote_plus(secret), html.escape(secret)):
        assert redactor.text(f"<{spelled}>") == "<[redacted key]>"
    for quoted in (json.dumps(secret), repr(secret)):
        assert redactor.text(quoted)[1:-1] == "[redacted key]"
    for encode in (b64encode, urlsafe_b64encode):
        redacted = redactor.text(encode((user + secret).encode()).decode())
        assert redacted.endswith("[redacted key]")
        assert redactor.text(redacted) == redacted


def test_overlapping_secrets_leave_no_tail():
    assert Redactor.named({"a": "abcdef", "b": "defghi"}).text("abcdefghi") == "[redacted a][redacted b]"


def test_a_short_secret_goes_only_where_it_stands_alone():
    assert Redactor.named({"a": "at", "b": ""}).text("cat at") == "cat [redacted a]"


def test_keys_and_numbers_are_redacted():
    assert Redactor.named({"a": "1234"}).value({"1234": [1234, 5]}) == {"[redacted a]": ["[redacted a]", 5]}


def test_a_long_secret_is_found_in_upper_and_lower_case_too():
    redactor = Redactor.named({"long": "Sk-Live-4f9A", "short": "Open"})
    assert redactor.text("sk-live-4f9a SK-LIVE-4F9A open") == "[redacted long] [redacted long] open"


# Enough of them that they are all looked for in one pass. They share their start, as a provider's keys do.
MANY = {f"other{number}": f"sk-live-{number:04}-{number * 7919:x}" for number in range(500)}
CROWD = Redactor.named(MANY)


@seed(2)
@settings(max_examples=25, deadline=None, database=None)
@given(st.text(st.sampled_from("ab1 /&%é\n\\"), min_size=1, max_size=12), st.text("ab1 .", max_size=3))
def test_a_secret_among_many_is_redacted_as_it_is_alone(secret, around):
    alone = Redactor.named({"key": secret})
    together = [Redactor.named({"key": secret}, dict(list(MANY.items())[:20]))]
    together.append(Redactor.named({"key": secret}, beside=CROWD))
    encoded = b64encode(secret.encode()).decode()
    for spelled in (secret, secret.upper(), quote(secret), html.escape(secret), json.dumps(secret), encoded):
        text = f"{around}{spelled}{around}"
        assert [redactor.text(text) for redactor in together] == [alone.text(text)] * 2


def test_each_of_many_secrets_gets_its_own_marker():
    redacted = CROWD.text(" ".join(MANY.values()))
    assert redacted == " ".join(f"[redacted {name}]" for name in MANY)
    assert CROWD.text(redacted) == redacted


def test_only_the_secrets_that_a_text_may_show_are_searched_for():
    assert CROWD.suspects("Keys start with sk-live-, and this is none.") == []
    assert set(CROWD.suspects(f"The key is {MANY['other321']}.")) == {"[redacted other321]"}


def test_a_secret_without_letters_or_digits_is_found_among_many():
    assert Redactor.named(MANY, {"odd": "&&-&&"}).text("a&amp;&amp;-&amp;&amp;b") == "a[redacted odd]b"


def test_a_secret_with_too_many_signs_for_one_pattern_is_redacted_in_pieces():
    secret = "".join(random.Random(1).choices("!#$%&/()=?+*", k=64_000))
    redacted = Redactor.named({"blob": secret}).text(f"before {secret} after")
    assert redacted.replace("[redacted blob]", "") == "before  after"
