"""One value changes, and the rest of the file stays as it was typed."""

import pytest

from functions_app.actions.bundled_functions import BUNDLED
from functions_app.formats.function.saved_tests import read_tests
from functions_app.formats.yaml.edits import Edit, edited


@pytest.mark.parametrize(
    ("text", "path", "value", "expected"),
    [
        ("- a: old # why\n", (0, "a"), "b, c", "- a: 'b, c' # why\n"),
        ("- a: |\n    old\n\n# Next\n- b: 1\n", (0, "a"), "x\ny", '- a: "x\\ny"\n\n# Next\n- b: 1\n'),
        ("- a:\n  - x\n  # why\n  b: 1\n", (0, "a"), ["y"], "- a: [y]\n  # why\n  b: 1\n"),
        ("- a:\n  b: 1\n", (0, "a"), "2", "- a: '2'\n  b: 1\n"),
        ("- a: 1 # why\n\n- a: 2", (0, "b"), {"c": False}, "- a: 1 # why\n  b: {c: false}\n\n- a: 2"),
        ("-\ta: 1", (0, "b"), "x", "-\ta: 1\n \tb: x"),
        ("- {a: 1 }", (0, "b"), "x", "- {a: 1, b: x }"),
        ("- {}", (0, "b"), "x", "- {b: x}"),
        ("- a: 1\n  b: 2\n  c: 3\n", (0, "b"), None, "- a: 1\n  c: 3\n"),
        ("- a: 1\n  b: 2\n", (0, "a"), None, "- b: 2\n"),
        ("- {a: 1, b: 2}\n", (0, "b"), None, "- {a: 1}\n"),
        ("- a: 1\n", (0, "b"), None, "- a: 1\n"),
        ("- a:\n    - x\n", (0, "a", 0), None, "- a: []\n"),
        ("# Ours\n- a:\n  - x\n\n# Kept\n- b: 1\n", (0,), None, "# Ours\n\n# Kept\n- b: 1\n"),
        ("- a: 1\n\n-\n  b: 2\n\n- c: 3\n", (1,), None, "- a: 1\n\n- c: 3\n"),
        ("- a: 1\n\n- b: 2", (1,), None, "- a: 1\n"),
        ("- a: 1\n", (0,), None, ""),
        ("[{a: 1}, {b: 2}]", (0,), None, "[{b: 2}]"),
        ("[{a: 1}]", (0,), None, "[]"),
        ("- a: &v {n: 1, t: '1'}\n- b: *v\n", (0,), None, "- b: {n: 1, t: '1'}\n"),
        ("- a: &v {n: 1}\n- b: *v\n", (1, "b", "n"), "x", "- a: &v {n: 1}\n- b: {n: x}\n"),
        ("- a: &v {n: 1}\n- b: *v\n", (0, "a", "n"), "x", "- a: &v {n: x}\n- b: {n: 1}\n"),
        ("- a: &v 1\n  b: 2\n- c: *v\n", (0, "b"), "x", "- a: &v 1\n  b: x\n- c: *v\n"),
        ("- &t {a: 1}\n- <<: *t\n  b: 2\n", (1, "a"), "x", "- &t {a: 1}\n- <<: {a: x}\n  b: 2\n"),
        ("- &t {a: 1}\n- <<: *t\n", (1, "c"), "x", "- &t {a: 1}\n- <<: *t\n  c: x\n"),
    ],
)
def test_an_edit_touches_nothing_else(text, path, value, expected):
    assert edited(text, Edit(path, value)) == expected


@pytest.mark.parametrize("file", sorted(BUNDLED.glob("*.tests.yaml")), ids=lambda file: file.name)
def test_each_bundled_test_can_be_dropped_and_leaves_the_other(file):
    text = file.read_text(encoding="utf-8")
    tests, _ = read_tests(text, file="")
    for index in range(len(tests)):
        rest = edited(text, Edit((index,), None))
        assert read_tests(rest, file="") == (tests[:index] + tests[index + 1 :], [])
