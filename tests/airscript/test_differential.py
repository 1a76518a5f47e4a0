"""Everyday Python gives CPython's result, or is flagged. Only snippets/flagged.txt may be flagged."""

import pytest

from tests.support.paths import DOCS
from tests.support.snippets import SNIPPETS, as_function, errors_in, in_cpython, in_sandbox, read_snippets

# Each file of differences, with the page that lists them.
MANUALS = {"differences": DOCS / "airscript.md", "module_differences": DOCS / "modules.md"}
SUBJECTS = sorted({path.stem for path in SNIPPETS.glob("*.txt")} - {"flagged", *MANUALS})


@pytest.mark.parametrize("snippet", [each for subject in SUBJECTS for each in read_snippets(subject)])
def test_everyday_code_is_accepted_and_gives_cpythons_result(snippet):
    code = as_function(snippet)
    assert errors_in(code) == []
    assert in_sandbox(code) == in_cpython(code)


def test_floats_are_summed_as_recent_pythons_sum_them():
    assert in_sandbox(as_function("sum([0.1] * 10)")) == "1.0"


@pytest.mark.parametrize("snippet", read_snippets("flagged"))
def test_what_the_sandbox_cannot_run_is_flagged_on_its_line(snippet):
    code = as_function(snippet.replace("  # here", ""))
    marked = [number for number, line in enumerate(as_function(snippet).split("\n"), 1) if "# here" in line]
    assert {problem.line for problem in errors_in(code)} == set(marked or [code.count("\n")])
    assert in_sandbox(code) != in_cpython(code)


@pytest.mark.parametrize(
    ("name", "snippet"), [(name, each) for name in MANUALS for each in read_snippets(name)]
)
def test_each_remaining_difference_is_real_and_in_the_manual(name, snippet):
    topic, expected, *lines = snippet.split("\n")
    code = as_function("\n".join(lines))
    assert errors_in(code) == []
    assert expected in in_sandbox(code)
    assert expected not in in_cpython(code)
    assert f"| {topic} |" in MANUALS[name].read_text(encoding="utf-8")
