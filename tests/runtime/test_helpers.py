import re
import uuid
from datetime import UTC, datetime
from unittest.mock import Mock

import pytest

from functions_app.airscript.surface import MEMBERS
from functions_app.runtime import patterns
from functions_app.runtime.effects import Effects
from tests.support.calling import call, value_of
from tests.support.paths import DOCS

FOX = "The quick brown fox jumps over the lazy dog"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("air.time('2030-03-30T09:00', 'Europe/London', days=1)", "2030-03-31T09:00:00+01:00"),
        ("air.time('2030-03-30T09:00', 'Europe/London', minutes=1440)", "2030-03-31T10:00:00+01:00"),
        ("air.time('2030-10-27T01:30:00Z', 'Europe/London')", "2030-10-27T01:30:00+00:00"),
        ("air.time(air.time('2030-01-01'), 'Asia/Tokyo').strftime('%a %H:%M %Z')", "Tue 09:00 JST"),
        ("(air.time('2030-01-02') - air.time('2030-01-01T23:00')).total_seconds()", 3600),
        ("air.time('2030-01-01', 'Asia/Tokyo') < air.time('2030-01-01')", True),
        ("air.time(1900000000)", "2030-03-17T17:46:40+00:00"),
        ("air.time(0.5, 'Asia/Tokyo', days=1)", "1970-01-02T09:00:00.500000+09:00"),
        ("air.time(0).year", 1970),
        ("air.url_quote('a/b?c#d é')", "a%2Fb%3Fc%23d%20%C3%A9"),
        ("air.url_quote(42)", "42"),
        ("air.escape_html('<a b=\"&\">')", "&lt;a b=&quot;&amp;&quot;&gt;"),
        ("air.base64_encode('é')", "w6k="),
        (f"air.hmac_sha256('key', '{FOX}')[:16]", "f7bc83f430538424"),
        (f"air.hmac_sha256('key', '{FOX}', 'base64')[:8]", "97yD9DBT"),
        ("sorted(['2030-02-01', '2030-01-01'], key=lambda day: air.time(day))[0]", "2030-01-01"),
        ("list(map(air.url_quote, ['a b']))", ["a%20b"]),
    ],
)
def test_a_helper_gives_the_documented_value(expression, expected):
    assert value_of(expression) == expected


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        ("1900000000000", "Divide milliseconds"),
        ("10**30", "Divide milliseconds"),
        ("float('nan')", "seconds since 1970"),
        ("'1900000000'", "as a number"),
        ("True", "not bool"),
    ],
)
def test_what_is_no_unix_time_is_explained(value, advice):
    assert advice in call(f"air.time({value})").error.message


def test_now_comes_from_the_effects():
    effects = Effects(now=lambda: datetime(2030, 7, 1, 12, tzinfo=UTC))
    assert value_of("air.time(time_zone='Europe/Paris').hour", effects=effects) == 14


def test_each_uuid_is_new():
    assert len({uuid.UUID(text) for text in value_of("[air.uuid() for _ in range(1500)]")}) == 1500


@pytest.mark.parametrize("pattern", [r"\d+", r"(\d)(x)?", r"(é)", r"x*", r"$", r"(?m)^", r"(?i)ZÜ"])
def test_patterns_give_the_results_of_re(pattern):
    text, replacement = "Zürich 12x\né 3", r"«\g<0>»\n"
    assert value_of(f"repr(air.find_all({pattern!r}, {text!r}))") == repr(re.findall(pattern, text))
    replaced = value_of(f"air.replace({pattern!r}, {replacement!r}, {text!r})")
    assert replaced == re.sub(pattern, replacement, text)


@pytest.mark.parametrize(
    "pattern",
    [
        r"[\u4e00-\u9fff]+",
        r"\u4f60|\U0001F600",
        r"\N{EM DASH}|[\N{DIGIT ONE}-\N{DIGIT TWO}]",
        r"\\u4f60",
        r"\é|[\你]",
        r"b\n\Z",
        r"[\b]|\bbaa",
        r"ba{,2}",
        r"ba{,}",
        r"[{,2}]",
        r"a(?#any [ or \) here)+",
        r"(?a)[a-z]+",
        r"(?ui)A(?a:A)",
        "(?x) (a+) \\  # a [ remark\n [# ] \\#?",
        r"(?x: b a )a(?i-x:A )",
        r"(?x) a (?-x: #) | []# ]",
    ],
)
def test_a_pattern_is_spelled_as_for_re(pattern):
    text = "a你好b 😀 — 12 é \\u4f60 baaa # {,2} \b ] b\n"
    assert re.findall(pattern, text)
    assert value_of(f"repr(air.find_all({pattern!r}, {text!r}))") == repr(re.findall(pattern, text))
    assert value_of(f"air.replace({pattern!r}, '_', {text!r})") == re.sub(pattern, "_", text)


@pytest.mark.parametrize(
    ("pattern", "found"),
    [(r"\p{Han}\x{597d}", "你好"), (r"[[:upper:]\u4f60]{2}", "A你"), (r"\Q\Z{,1}\E", r"\Z{,1}")],
)
def test_the_spellings_of_re2_work_too(pattern, found):
    assert value_of(rf"air.find_all({pattern!r}, r'A你好 \Z{{,1}}')") == [found]


@pytest.mark.parametrize(
    "pattern", ["(?=a)", r"(a)\1", "a++", "a{1001}", r"\u12", r"\N{NO SUCH}", "(?#", "[a"]
)
def test_a_pattern_that_re2_cannot_run_is_refused(pattern):
    assert "RE2 cannot read" in call(f"air.find_all({pattern!r}, 'a')").error.message


def test_a_replacement_reads_octal_codes_as_re_does():
    replacement = r"\0|\07|\101|\1|\0123"
    assert value_of(f"air.replace('(a)', {replacement!r}, 'a')") == re.sub("(a)", replacement, "a")


def test_a_replacement_can_name_groups():
    assert value_of(r"air.replace('(a)(?P<n>b)(c)?', r'\g<n>\1\3', 'ab')") == "ba"


def test_a_pattern_that_would_backtrack_for_ever_ends():
    assert value_of("air.find_all('(a+)+$', 'a' * 50000 + 'b')") == []


@pytest.mark.parametrize(("count", "compilations"), [(12, 12), (40, 40 + 2 * 9)])
def test_a_loop_over_many_patterns_does_not_compile_them_all_again(count, compilations, monkeypatch):
    compiling = Mock(wraps=patterns.compile_uncached)
    monkeypatch.setattr(patterns, "compile_uncached", compiling)
    found = value_of(f"[air.find_all(f'<{{n}}>', '<7>') for _ in range(3) for n in range({count})]")
    assert found.count(["<7>"]) == 3
    assert compiling.call_count == compilations


def test_the_docs_list_every_member_as_the_surface_describes_it():
    page = (DOCS / "air.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `((?:await )?air\..*?)` \| (.*) \|$", page, re.MULTILINE)
    assert rows == [(member.usage, member.summary) for member in MEMBERS.values()]
