"""Everyday programs, put together at random, give CPython's results in the sandbox.

In a template, TEXT, NUMBER, LIST, DICT and TEST each stand for any expression of that kind.
"""

import re
from textwrap import indent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.seeded import seeded
from tests.support.snippets import as_function, errors_in, in_cpython, in_sandbox

LEAVES = {
    "NUMBER": ["n", "0", "1", "2", "-3", "1250", "item.size"],
    "TEXT": ["text", "''", "' Zürich 東京 '", "'a,b,,C'", "'12'", "'{x} %s\\n'", "item.label"],
    "LIST": ["numbers", "[]", "[3, 1, 2, 1]", "[0, -5]"],
    "DICT": ["stock", "{}", "{'b': 1, 'a': 2}"],
    "TEST": ["True", "False", "(n > 1)"],
}
FORMS = {
    "NUMBER": """
        (NUMBER + NUMBER); (NUMBER * NUMBER); (NUMBER // NUMBER); (NUMBER % NUMBER); round(NUMBER / 4)
        seen(NUMBER); len(TEXT); int(TEXT); TEXT.find(TEXT); sum(LIST); LIST[NUMBER]; DICT[TEXT]
        DICT.get(TEXT, NUMBER); max(LIST, key=abs); min(LIST, key=lambda x: seen(-x), default=NUMBER)
        max(NUMBER, NUMBER); sum(x * 2 for x in LIST if TEST)
        next((seen(x) for x in LIST if x > NUMBER), NUMBER); next(filter(seen, list(LIST)), NUMBER)
        (NUMBER if TEST else NUMBER); Box(NUMBER).size; checked(NUMBER); Item.twice(NUMBER)
        (NUMBER or NUMBER)
    """,
    "TEXT": """
        (TEXT + TEXT); TEXT.strip(); TEXT.title(); TEXT.upper(); TEXT.replace(TEXT, TEXT); TEXT[NUMBER:NUMBER]
        TEXT[::-1]; str(NUMBER); repr(TEXT); json.dumps(DICT, sort_keys=TEST); TEXT.join(map(str, LIST))
        '|'.join(sorted(TEXT.split(','), key=str.lower)); '{} {:>6,}'.format(TEXT, NUMBER)
        ('%s: %03d' % (TEXT, NUMBER)); f'{n:+05d} {text!r:>9} {numbers} {n / 7:.2f}'
        f'{item.label=} {text!a:.{abs(n) % 5}}'; seen(TEXT); TEXT.translate(str.maketrans('a,', 'b;'))
        TEXT.partition(',')[2]; TEXT.zfill(4); Item(NUMBER).label
    """,
    "LIST": """
        [NUMBER, NUMBER]; (LIST + LIST); LIST[NUMBER:]; sorted(LIST, key=lambda x: x % 3, reverse=TEST)
        sorted(set(LIST) - set(LIST)); [seen(x) + NUMBER for x in LIST if TEST]; list(map(abs, LIST))
        [*LIST, NUMBER]; list(filter(None, LIST)); list(reversed(LIST))
        [i * x for i, x in enumerate(list(LIST), NUMBER)]; [a - b for a, b in zip(LIST, LIST)]
        list(DICT.values()); json.loads(json.dumps(LIST)); list(range(NUMBER % 4))
    """,
    "DICT": """
        {TEXT: NUMBER, TEXT: NUMBER}; {**DICT, TEXT: NUMBER}; (DICT | DICT); {str(x): seen(x) for x in LIST}
        dict(sorted(DICT.items(), key=lambda pair: -pair[1])); dict.fromkeys(TEXT.split(), NUMBER)
        dict(zip(TEXT, LIST)); {k: v for k, v in DICT.items() if TEST}
    """,
    "TEST": """
        (NUMBER < NUMBER <= NUMBER); (TEXT in DICT); (NUMBER in LIST); (LIST == LIST); (not LIST)
        (TEST and TEST); (TEST or TEST); any(seen(x) > NUMBER for x in LIST); all(seen(x) for x in LIST)
        all(map(seen, LIST)); any(seen(x) == y for x in LIST for y in LIST); TEXT.startswith(TEXT)
        TEXT.isdigit()
    """,
    "STEP": """
        n = NUMBER; n += NUMBER; text = TEXT; numbers = list(LIST); stock = dict(DICT); item = Box(NUMBER)
        seen(TEST); seen(TEXT); seen(LIST); seen(DICT); numbers.append(NUMBER)
        numbers.sort(key=seen, reverse=TEST); stock[TEXT] = NUMBER; del stock[TEXT]; del numbers[NUMBER]
        del numbers[NUMBER:NUMBER]; n, *numbers = LIST; assert TEST, TEXT; raise Refused(NUMBER)
        raise ValueError(TEXT); seen(stock.pop(TEXT, None))
    """,
}
BLOCKS = [
    "STEP",
    "if TEST:\n    STEP\nelif TEST:\n    STEP\nelse:\n    STEP",
    "for n in list(LIST):\n    if TEST:\n        break\n    STEP\nelse:\n    STEP",
    "try:\n    STEP\nexcept Refused as e:\n    seen(e.args)\nelse:\n    STEP\nfinally:\n    STEP",
    "try:\n    STEP\nexcept (LookupError, ValueError) as error:\n    raise Refused(NUMBER) from error",
    "match LIST:\n    case [n, *_] if TEST:\n        STEP\n    case [] | [_, _]:\n        STEP",
]
START = """\
log = []
def seen(value):
    log.append(repr(value))
    return value
class Refused(ValueError):
    pass
def checked(number):
    if number < 0:
        raise Refused(number)
    return number
class Item:
    def __init__(self, size):
        self.size = size
    @property
    def label(self):
        return f"{type(self).__name__} {self.size}"
    @staticmethod
    def twice(number):
        return number * 2
class Box(Item):
    def __init__(self, size):
        super().__init__(size + 1)
n, text, numbers, stock, item = 2, "a b", [2, 0, 7], {"a b": 4, "12": 0}, Item(1)
"""
# The wording of built-in errors is a documented difference, so only their kind is compared.
GUARDED = "try:\n{}\nexcept Exception as error:\n    seen(type(error).__name__)\n"
HOLE = re.compile("|".join(FORMS))


def filled(template, random, depth):
    def fill(hole):
        if hole[0] != "STEP" and (depth <= 0 or random.random() < 0.3):
            return random.choice(LEAVES[hole[0]])
        forms = re.split(r"; |\n\s*", FORMS[hole[0]].strip())
        return filled(random.choice(forms), random, depth - 1)

    return HOLE.sub(fill, template)


@st.composite
def programs(draw):
    random = draw(st.randoms(use_true_random=True))
    blocks = draw(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=8))
    steps = (GUARDED.format(indent(filled(block, random, 3), "    ")) for block in blocks)
    return as_function(START + "".join(steps) + "log, n, text, numbers, stock, item.label")


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@seeded(50)
@given(programs())
def test_an_everyday_program_is_accepted_and_gives_cpythons_result(code):
    assert errors_in(code) == []
    assert in_sandbox(code) == in_cpython(code)
