"""Holds what the checker believes of each module to the installed Monty."""

import ast
import inspect
import re
from importlib import import_module

import pytest

from functions_app.airscript.modules import BUILT_IN, MODULES, engine
from functions_app.airscript.modules.advice import advice_for
from functions_app.airscript.modules.members import importable_modules, in_cpython, module_members
from functions_app.airscript.supplied import supplied_sources
from tests.support.paths import DOCS
from tests.support.snippets import as_function, errors_in, in_sandbox

VALUES = [
    *("datetime.date", "datetime.datetime", "datetime.time", "datetime.timedelta", "datetime.timezone"),
    *(
        "datetime.date(2026, 1, 2)",
        "datetime.datetime(2026, 1, 2)",
        "datetime.time()",
        "datetime.timedelta()",
    ),
    *(
        "datetime.timezone(datetime.timedelta())",
        "decimal.Decimal",
        "decimal.Decimal(1)",
        "decimal.getcontext()",
    ),
    *("collections.deque()", "collections.Counter()", "collections.defaultdict()", "random.Random()"),
    *(
        "collections.deque",
        "collections.Counter",
        "re.compile('a')",
        "re.match('a', 'a')",
        "hashlib.sha256()",
    ),
    *(
        "csv.reader([])",
        "csv.DictReader([])",
        "csv.writer(io.StringIO())",
        "csv.DictWriter(io.StringIO(), [])",
    ),
    *(
        "functools.partial(len)",
        "functools.cache(len)",
        "io.StringIO()",
        "uuid.uuid4()",
        "dataclasses.field()",
    ),
]
TRIAL = """try:
    {0}
except Exception as error:
    found[{0!r}] = type(error).__name__ + ": " + str(error)"""
# What a call that is only a trial must not do or make.
NOT_TRIED = re.compile(r"sleep|[Ee]rror$|setcontext")


def in_cpython_value(expression):
    modules = {name.partition(".")[0]: import_module(name.partition(".")[0]) for name in MODULES}
    return eval(expression, modules)


def imports_for(expressions):
    used = [module for module in MODULES if any(f"{module}." in each for each in expressions)]
    return f"import {', '.join(['json', *used])}"


def failures(expressions):
    """Gives the error of each expression that fails in the sandbox."""
    lines = [imports_for(expressions), "found = {}", *map(TRIAL.format, expressions), "found"]
    return ast.literal_eval(in_sandbox(as_function("\n".join(lines))))


def flagged(expressions):
    problems = errors_in(as_function("\n".join([imports_for(expressions), *expressions, "None"])))
    return {expressions[problem.line - 3] for problem in problems}


def public(value):
    return [name for name in dir(value) if not name.startswith("_")]


def test_each_module_is_listed_or_supplied():
    assert set(engine.MEMBERS) == set(MODULES) - set(supplied_sources())
    assert set(engine.MEMBERS) <= set(BUILT_IN)


@pytest.mark.parametrize("module", MODULES)
def test_a_member_is_flagged_just_when_the_sandbox_lacks_it(module):
    original = import_module(module)
    names = {*getattr(original, "__all__", public(original)), *module_members(module)}
    uses = [f"{module}.{name}" for name in sorted(names) if not name.startswith("_")]
    # These two are flagged where the code has nothing like a file.
    assert flagged(uses) - {"json.load", "json.dump"} == set(failures(uses))


@pytest.mark.parametrize("expression", VALUES)
def test_an_attribute_of_a_modules_class_works_or_is_flagged(expression):
    value = in_cpython_value(expression)
    uses = []
    for name in public(value):
        attribute = getattr(value, name, None)
        if inspect.isroutine(attribute):
            uses += [f"{expression}.{name}", f"{expression}.{name}()"]
        elif not inspect.isdatadescriptor(attribute):
            uses.append(f"{expression}.{name}")
    lacking = {use for use, error in failures(uses).items() if error.startswith("AttributeError")}
    assert lacking <= flagged(uses)


def test_each_attribute_that_is_listed_as_lacking_is_so():
    for owner, names in engine.LACKING.items():
        value = next(each for each in VALUES if each.startswith(owner.removesuffix(")")))
        uses = [f"{value}.{name}" + "()" * callable(in_cpython(f"{owner}.{name}")) for name in names.split()]
        assert [error.partition(":")[0] for error in failures(uses).values()] == ["AttributeError"] * len(
            uses
        )


def calls_with_each_keyword(function):
    try:
        parameters = inspect.signature(in_cpython_value(function)).parameters.values()
    except (AttributeError, TypeError, ValueError):
        return  # It is no function, or this Python lacks it or does not tell its parameters.
    needed = [each for each in parameters if each.default is each.empty]
    by_position = ["1" for each in needed if each.kind is each.POSITIONAL_ONLY]
    named = [each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    for tried in named:
        keywords = [f"{each.name}=1" for each in named if each is tried or each in needed]
        yield f"{function}({', '.join(by_position + keywords)})"


def test_each_keyword_works_or_is_flagged():
    functions = [f"{module}.{name}" for module in BUILT_IN for name in module_members(module)]
    for value in ("decimal.Decimal(1)", "collections.Counter()", "random.Random()", "re.compile('a')"):
        functions += [f"{value}.{name}" for name in public(in_cpython_value(value))]
    calls = [
        call for each in functions if not NOT_TRIED.search(each) for call in calls_with_each_keyword(each)
    ]
    refusal = re.compile("unexpected keyword|no keyword|expected at most")
    refused = [call for call, error in failures(calls).items() if refusal.search(error)]
    assert "json.dumps(obj=1, cls=1)" in refused
    assert flagged(refused) == set(refused)


def test_each_keyword_that_is_listed_as_refused_has_a_rewrite():
    for function, keywords in engine.REFUSED_KEYWORDS.items():
        assert all(advice_for(f"{function}:{each}") or advice_for(function) for each in keywords.split())


def test_completion_gets_the_allowed_modules_with_their_members(monkeypatch):
    assert list(importable_modules()) == list(MODULES)
    monkeypatch.setenv("AIRSCRIPT_MODULES", "re")
    modules = importable_modules()
    usages = {member.name: member.usage for members in modules.values() for member in members}
    assert list(modules) == ["json", "re"]
    assert usages["sub"] == "sub(pattern, repl, string, count=0, flags=0)"
    assert "indent" in usages["dumps"] and "cls" not in usages["dumps"]


def test_the_manual_has_a_row_for_each_module():
    first_cells = re.findall(
        r"^\| (`.*?) \|", (DOCS / "modules.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    assert set(MODULES) <= set(re.findall("`(.+?)`", " ".join(first_cells)))
