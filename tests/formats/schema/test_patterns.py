import json
import subprocess
from importlib.resources import files

import pytest

from functions_app.formats.function.definition import read_definition
from functions_app.formats.schema.pattern_dialect import _CATEGORIES, _PROPERTIES
from functions_app.formats.schema.samples import fits
from tests.support.fixes import apply_fix

# Playwright brings its own Node.js, so the machine needs none.
NODE = files("playwright") / "driver" / "node"
IN_JAVASCRIPT = """
const [patterns, texts] = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(patterns.map(pattern => texts.map(text => new RegExp(pattern, "u").test(text)))));
"""


def definition_with(pattern):
    parameters = {"type": "object", "properties": {"a": {"description": "A.", "pattern": pattern}}}
    return json.dumps({"name": "f", "description": "F.", "parameters": parameters})


def matching(pattern, texts):
    definition, problems = read_definition(definition_with(pattern), name="f")
    assert problems == []
    return [fits(definition.parameters, {"a": text}) for text in texts]


def test_patterns_match_as_in_javascript():
    patterns = r"""
        \s \S [\s] [^\s] [\S] [^\S] [^\S\n] ^[\s\d-]+$ ^[\s\S]$ \\s ^[^]$ ^[^]+[a-z]$ [] a[]|b [\b] \cJ \0
        \v \/ ^\p{Letter}{1,1000}$ ^[\p{L}\s]{2,3}$ \d{2,3} a{0}$
        \u00e9 \u{1F600} \uD83D\uDE00 [\uD83D\uDE00-\u{1F64F}] \p{Script=Greek} \P{sc=Latin} \p{gc=Lu}
        [^\p{Letter}]
        \p{Any} [\P{ASCII}a] (?<name>a)\b \w \d a$ ^.{1,2000}$ ^.{1001,}$ ^[^]{0,50000}$ ^\S{2000}?$ .{1,2000}
        ^a{1500,9000} ^a{1500,4000}b? a{2001}$ ^b?a{1001,2000}$ ^(b|a{2001,})$ ^\u{61}{2000}b?$ ^b.{0,2000}$
    """.split()  # noqa: SIM905
    patterns += [rf"^\{letter}{{{name}}}" for name in [*_CATEGORIES, *_PROPERTIES] for letter in "pP"]
    texts = [
        *"\0\b\t\n\v\f \x1c\x85\xa0\u1680\u180e\u2003\u200b\u202f\u3000\ufeffaAéα٣😀/-_()$+^«»½ǅʰ中Ⅳ\u0301"
    ]
    texts += ["", "\\s", "1\xa02", "a\n", "\nb", "b" + "é" * 2000]
    texts += ["a" * length for length in (1000, 1001, 2000, 2001)]
    command = [NODE, "-e", IN_JAVASCRIPT]
    answer = subprocess.run(
        command, input=json.dumps([patterns, texts]).encode(), capture_output=True, check=True
    )
    for pattern, expected in zip(patterns, json.loads(answer.stdout), strict=True):
        assert matching(pattern, texts) == expected, pattern


@pytest.mark.parametrize(
    ("pattern", "taken", "refused"),
    [
        (r"^\S+\s\S+$", "a\xa0b", "a\xa0\xa0b"),
        (r"^[_-\s]+$", "-_\xa0", "a"),
        (r"^[\s-a]+$", "-a\ufeff", "_"),
        (r"^[]a]+$", "]a", "b"),
        (r"^[^]a]$", "b", "]"),
        (r"^[^][]+$", "b", "["),
        (r"(?i)\A[[:alpha:]\s]\Q\s\E\z", "\xa0\\S", "a "),
        (r"^\pL\p{^Greek}\x{e9}$", "aaé", "a\u03b1é"),
    ],
)
def test_other_dialects_keep_their_meaning(pattern, taken, refused):
    assert matching(pattern, [taken, refused]) == [True, False]


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        (r"^(?!a)", '"allOf"'),
        (r"(?<=a)b", '"allOf"'),
        (r"(a)\1", "Backreferences"),
        (r"a\Z", "Write $"),
        (r"\e", "Remove the backslash"),
        (r"(ab){1,2000}", '"maxLength"'),
        (r"a.{1,20000}", '"maxLength"'),
        (r"a\p{L}{1,9000}", '"maxLength"'),
        (r"a.{1,9000}", '"maxLength"'),
        (r"**", "Put one"),
        (r"a.{1,2000}+", "count"),
        (r"\p{Emoji}", r"\p{Letter}"),
        (r"[z-a]", "low to high"),
        (r"(a", "Pair each bracket"),
        (r"[a", "Pair each bracket"),
    ],
)
def test_a_refused_pattern_gets_fitting_advice_and_a_fix(pattern, advice):
    text = definition_with(pattern)
    _, [problem] = read_definition(text, name="f")
    assert advice in problem.message
    definition, problems = read_definition(apply_fix(text, problem.fix), name="f")
    assert problems == []
    assert definition.parameters["properties"]["a"] == {"description": f"A. Must match the pattern {pattern}"}
