"""Holds the tables of what works and what is flagged to the installed Monty."""

import ast
import builtins
import collections
import csv
import datetime
import functools
import io

import pytest

from functions_app.airscript.lowering.gaps import BUILTINS, MISSING_BUILTINS, SPECIAL_METHODS, find_gaps
from functions_app.airscript.lowering.methods import METHODS
from functions_app.airscript.scopes import Scopes
from tests.support.snippets import as_function, in_sandbox

MOMENT = 'air.time("2026-03-01T09:05:00+00:00")'
VALUES = {
    str: '"a"',
    bytes: 'b"a"',
    list: "[1]",
    dict: "{1: 2}",
    set: "{1}",
    frozenset: "frozenset()",
    tuple: "(1,)",
    int: "(1)",
    float: "(1.5)",
    datetime.datetime: MOMENT,
    datetime.date: f"{MOMENT}.date()",
    datetime.timedelta: f"({MOMENT} - {MOMENT})",
}


def messages(code):
    return [message for _, message in find_gaps(Scopes(ast.parse(code)))]


def lacking(expressions, error):
    """Those that raise `error` in the sandbox."""
    trials = (
        f"try:\n    {each}\nexcept {error}:\n    found.append({each!r})\nexcept Exception:\n    pass"
        for each in expressions
    )
    return set(ast.literal_eval(in_sandbox(as_function("\n".join(["found = []", *trials, "found"])))))


def test_every_builtin_works_or_is_flagged():
    names = {name for name in vars(builtins) if not name.startswith("_")} - {"open", "eval", "exec"}
    assert names <= BUILTINS | set(MISSING_BUILTINS)
    # `super` works only where it is rewritten, and Monty's own `locals` gives nothing.
    assert lacking(BUILTINS, "NameError") == {"super"}
    assert lacking(MISSING_BUILTINS, "NameError") == set(MISSING_BUILTINS) - {"locals"}
    assert all(messages(name) for name in [*MISSING_BUILTINS, "super"])


@pytest.mark.parametrize("kind", VALUES)
def test_every_public_attribute_works_or_is_flagged(kind):
    names = [name for name in dir(kind) if not name.startswith("_")]
    uses = [f"{VALUES[kind]}.{name}" + "()" * callable(getattr(kind, name)) for name in names]
    assert lacking(uses, "AttributeError") <= {use for use in uses if messages(use)}


@pytest.mark.parametrize("kind", VALUES)
def test_every_method_that_is_not_flagged_can_be_read_as_a_value(kind):
    reads = [f"{VALUES[kind]}.{name}" for name in dir(kind) if not name.startswith("_")]
    assert lacking([read for read in reads if not messages(read)], "AttributeError") == set()


def test_no_type_is_given_a_method_that_cpython_denies_it():
    of_modules = [collections.Counter, collections.defaultdict, collections.deque, csv.DictWriter]
    of_modules += [datetime.time, datetime.timezone, type(csv.writer(io.StringIO()))]
    of_modules += [type(functools.cache(len))]
    types = {kind.__name__: kind for kind in [*VALUES, *of_modules]}
    denied = {(kind, name) for name in METHODS for kind in METHODS[name] if not hasattr(types[kind], name)}
    assert denied <= {("int", "is_integer")}  # New in Python 3.12.


def test_a_literal_too_long_for_the_sandbox_is_flagged():
    assert messages(f"[{'1,' * 30_001}]")


SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
SYMBOLS |= {"and": "&", "or": "|", "xor": "^"}


@pytest.mark.parametrize(("name", "symbol"), SYMBOLS.items())
def test_accepted_operator_methods_are_called(name, symbol):
    assert {f"__{name}__", f"__r{name}__"} <= SPECIAL_METHODS
    methods = f"    def __{name}__(self, other): return 7\n    def __r{name}__(self, other): return 8"
    assert in_sandbox(as_function(f"class A:\n{methods}\nA() {symbol} 1, 1 {symbol} A()")) == "(7, 8)"


@pytest.mark.parametrize(
    "code",
    [
        "def f(input, vars): return input, vars",
        "dir = 'up'\ndir",
        "class A:\n    def today(self): pass\nA().today()",
        "def f(kind): return kind.__name__",
    ],
)
def test_a_name_of_the_authors_own_is_not_flagged(code):
    assert messages(code) == []


def test_a_local_name_elsewhere_does_not_hide_a_gap():
    assert messages("def f(input): pass\ninput()") == [
        "`input` is not available. Read the model's arguments from `air.args`."
    ]
