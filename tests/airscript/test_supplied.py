"""The supplied modules that do their own work agree with CPython on generated input.

snippets/supplied.txt has their everyday uses.
"""

import os
import random
from ast import literal_eval

import pytest

from tests.support.snippets import as_function, in_cpython, in_sandbox

CASES = 300
# Set it to try other input.
SEED = os.environ.get("TESTS_SEED", "")


@pytest.fixture
def chance():
    return random.Random(SEED)


def text_of(chance, pieces, most=14):
    return "".join(chance.choices(pieces, k=chance.randrange(most)))


def assert_same(setup, cases):
    """Runs `attempt(case)`, which `setup` defines, on each case in both interpreters."""
    snippet = f"""{setup}
def outcome(case):
    try:
        return attempt(case)
    except (ValueError, KeyError, IndexError) as error:
        return type(error).__name__ + str(error)
[outcome(case) for case in {cases!r}]"""
    code = as_function(snippet)
    ours = in_sandbox(code)
    assert not ours.startswith("failed"), ours
    for case, got, wanted in zip(cases, literal_eval(ours), literal_eval(in_cpython(code)), strict=True):
        assert got == wanted, case


def test_wrapping(chance):
    pieces = [
        "a",
        "bc",
        "word",
        "Été",
        "1",
        "-",
        "-",
        "--",
        " ",
        " ",
        "  ",
        "\t",
        "\n",
        ".",
        "!",
        '"',
        "\xa0",
        "_",
    ]
    choices = {
        "initial_indent": ["* ", "      "],
        "subsequent_indent": ["  "],
        "expand_tabs": [False],
        "replace_whitespace": [False],
        "fix_sentence_endings": [True],
        "break_long_words": [False],
        "drop_whitespace": [False],
        "break_on_hyphens": [False],
        "tabsize": [2],
        "max_lines": [1, 2, 3],
        "placeholder": ["…", " ~"],
    }
    cases = []
    for _ in range(CASES):
        options = {name: chance.choice(values) for name, values in choices.items() if chance.random() < 0.3}
        # With no room beside the indent, CPython may never end.
        width = len(options.get("initial_indent", "")) + chance.randrange(3, 14)
        cases.append((text_of(chance, pieces, 25), width, options))
    assert_same("import textwrap\nattempt = lambda case: textwrap.wrap(case[0], case[1], **case[2])", cases)


def test_indenting(chance):
    cases = [text_of(chance, ["\n", "\n  ", "\n  ", " ", "\t", "a", "b"]) for _ in range(CASES)]
    setup = "from textwrap import dedent, indent\nattempt = lambda text: (dedent(text), indent(text, '>'))"
    assert_same(setup, cases)


def test_quoting(chance):
    pieces = ["%", "%4", "%41", "%c3", "%A9", "%F0%9F", "é", "😀", "+", " ", "&", "=", "/", "~", "a", "\n"]
    setup = """from urllib.parse import parse_qs, parse_qsl, quote, quote_plus, urlencode
from urllib.parse import unquote, unquote_to_bytes
def attempt(text):
    quoted = [quote(text), quote_plus(text, "&"), urlencode({text: text})]
    return quoted + [unquote(text), unquote_to_bytes(text), parse_qs(text), parse_qsl(text, True)]"""
    assert_same(setup, [text_of(chance, pieces) for _ in range(CASES)])


def test_templates(chance):
    pieces = ["$", "$$", "$a", "${a}", "${b", "{", "}", "a", "b", "1", "é", " ", "\n"]
    setup = """from string import Template
def attempt(case):
    template = Template(case[0])
    if case[1]:
        return template.substitute(a=1)
    return template.safe_substitute(a=1), template.is_valid(), template.get_identifiers()"""
    assert_same(setup, [(text_of(chance, pieces, 6), chance.random() < 0.5) for _ in range(CASES)])


def test_heaps(chance):
    setup = """import heapq
def attempt(case):
    heap = case[:len(case) // 2]
    heapq.heapify(heap)
    seen = [repr(heap)]
    for item in case:
        heapq.heappush(heap, item)
        seen.append(repr([heapq.heappushpop(heap, item + 1), heapq.heapreplace(heap, item), heap]))
    return seen + [repr(heapq.heappop(heap)) for _ in case]"""
    # 1 and 1.0 are equal, so they show what becomes of ties.
    assert_same(setup, [chance.choices([1, 1.0, 2, 2.0, 3, 4, 5], k=chance.randrange(14)) for _ in range(60)])


def test_files_of_text(chance):
    def text():
        return text_of(chance, ["a", "é", "\n", "\r", "\r\n"], 7)

    def step():
        number = chance.randrange(-1, 9)
        steps = [("write", text()), ("writelines", [text()]), ("seek", 0, 2), ("truncate",), ("readlines",)]
        steps += [(name, number) for name in ("read", "readline", "seek", "truncate")]
        return chance.choice([*steps, ("readline",), ("readline",), ("tell",), ("read",)])

    setup = """import io
def attempt(case):
    file = io.StringIO(case[0], newline=case[1])
    return [getattr(file, name)(*arguments) for name, *arguments in case[2]], file.getvalue()"""
    newlines = [None, "", "\n", "\r", "\r\n"]
    assert_same(setup, [(text(), chance.choice(newlines), [step() for _ in range(6)]) for _ in range(CASES)])
