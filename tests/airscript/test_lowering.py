import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from functions_app.airscript.lowering import lower
from tests.support.paths import DOCS
from tests.support.snippets import as_function, call, errors_in, in_cpython, in_sandbox


@pytest.mark.parametrize(
    "body",
    [
        "d = {}\ndel d['a']  # here",
        "x = {\n  'a': 1,\n  'b': air.args['b'],  # here\n  'c': 3,\n}",
        "if 0:\n  pass\nelif 1 / 0:  # here\n  pass",
        "def key(row):\n  return row['a']  # here\n\n# A comment.\nsorted([{}], key=key)",
        "x = any(\n  1 / n  # here\n  for n in [0]\n)",
        "x = '''\n\n'''\nassert not x  # here",
        "x = (\n  f'{1}'\n)\nnext(n for n in [])  # here",
        "class A:\n  @property\n  def p(self):\n    '''One.\n    Two.'''\n    return 1 / 0  # here\nA().p",
    ],
)
def test_a_failure_is_reported_on_the_authors_line(body):
    code = as_function(f"{body}\n1")
    assert call(code).error.line == code[: code.index("# here")].count("\n") + 1


def test_lines_around_the_authors_code_belong_to_nobody():
    lowered = lower("\n\ndel x[0]")
    last = lowered.source.count("\n")
    assert [lowered.user_line(line) for line in range(last + 3)] == [None] * last + [3, None, None]


def nested(template, depth):
    expression = "1"
    for _ in range(depth):
        expression = template.replace("@", expression)
    return as_function(f"result = {expression}\nresult")


@pytest.mark.parametrize(
    "build",
    [
        *(
            pytest.param(lambda depth, template=template: nested(template, depth), id=template)
            for template in (
                "next(@ for x in [1])",
                "next(\n@\nfor x in [1])",
                "next((x for x in []), @)",
                "all(x for x in [1] if @)",
                "next(map(abs, [@]))",
                "sum(@ for x in [1])",
                "abs(\n@)",
                "[\n@][0]",
                "(lambda: @)()",
                "str(\n@).strip()",
                "@ + 1",
                "(@).__class__",
            )
        ),
        lambda depth: as_function("x = 1\nif x == 0: pass\n" + "elif x == 0: pass\n" * depth + "x"),
        lambda depth: as_function(
            "".join(f"{' ' * n}if 1:\n" for n in range(depth)) + " " * depth + "x = 1\nx"
        ),
    ],
)
def test_the_deepest_code_that_the_checker_accepts_runs(build):
    accepted, refused = 1, 160
    while refused - accepted > 1:
        middle = (accepted + refused) // 2
        accepted, refused = (accepted, middle) if errors_in(build(middle)) else (middle, refused)
    assert accepted >= 12
    assert in_sandbox(build(accepted)) == in_cpython(build(accepted))


# Each takes numbers and gives one. `see` records the order of evaluation.
FORMS = [
    "see(@)",
    "(@ + @)",
    "(@ // @)",
    "(@ if @ else @)",
    "int(any(see(n) > 1 for n in [@, @]))",
    "int(all(see(n) for row in [[@], [@, 2]] for n in row))",
    "next((see(n) for n in [@, @] if see(n) % 2), @)",
    "next(filter(see, [@, @]))",
    "int(any(map(see, [@, @])))",
    "max([@, @], key=see)",
    "sorted([@, @], key=lambda n: see(n) % 2, reverse=True)[0]",
    "sum(map(seen.count, [@, @]))",
    "sum(see(n) for n in [@, @])",
    "drop([0, 1, 2, 3], @, @)",
]
SETTING = """seen = []
def see(n):
    seen.append(n)
    return n
def drop(items, a, b):
    del items[see(a)], items[see(b) :: see(a)]
    return len(f"{items}{see(a):{see(2)}}")
try:
    result = @
except Exception as error:
    result = type(error).__name__
result, seen"""


def filled(parts):
    return st.builds(
        lambda form, values: re.sub("@", lambda _: values.pop(), form),
        st.sampled_from(FORMS),
        st.lists(parts, min_size=3, max_size=3),
    )


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(filled(st.recursive(st.integers(-2, 3).map(str), filled, max_leaves=9)))
def test_lowering_keeps_results_and_the_order_of_evaluation(expression):
    code = as_function(SETTING.replace("@", expression))
    assert in_sandbox(code) == in_cpython(code)


def test_the_manuals_example_passes_the_checker():
    manual = (DOCS / "airscript.md").read_text(encoding="utf-8")
    assert errors_in(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]) == []


@pytest.mark.parametrize(("raised", "message"), [("Gone('order 7')", "Gone: order 7"), ("Gone", "Gone")])
def test_an_uncaught_exception_of_the_authors_own_has_its_name_and_line(raised, message):
    body = f"class Gone(Exception):\n  pass\ntry:\n  raise {raised}\nexcept KeyError:\n  pass\n1"
    error = call(as_function(body)).error
    assert (error.code, error.message, error.line) == ("script_error", message, 5)


def test_an_exception_that_no_clause_catches_is_reported_at_the_clause():
    assert call(as_function("try:\n  1 / 0\nexcept KeyError:\n  pass\n1")).error.line == 4
