"""Prompts' names, and expanding and checking includes."""

import pytest

from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.prompts.checks import check_includes, check_prompt, new_faults
from functions_app.formats.prompts.expansions import Expansions
from functions_app.formats.prompts.includes import Prompts, include_of
from functions_app.formats.prompts.names import key_of, prompt_name_problem
from functions_app.limits import limits
from functions_app.problems import Fix


def doubling_chain(length: int, leaf: str) -> Prompts:
    texts = {f"p{number}": include_of(f"p{number + 1}") * 2 for number in range(length)}
    return Prompts({**texts, f"p{length}": leaf})


@pytest.mark.parametrize(
    "name", ["Tone", "Tone of voice", "2024", "_a-b", "Begrüßung", "语气", "हिन्दी", "new", "x" * 56]
)
def test_a_good_name_is_included_in_any_letter_case(name: str) -> None:
    assert prompt_name_problem(name) is None
    assert len(key_of(name)) <= 64
    assert Prompts({name: "Hi"}).expand(include_of(name.lower()) + include_of(name.title())) == "HiHi"


@pytest.mark.parametrize(
    "name",
    [
        "",
        " ",
        "-",
        " a",
        "a ",
        "a  b",
        "a\tb",
        "a\u00a0b",
        "a.b",
        "a/b",
        "a\n",
        "e\u0301",
        "NUL",
        "Readme",
        "\ud800",
    ],
)
def test_a_bad_name_is_refused(name: str) -> None:
    assert prompt_name_problem(name)


@pytest.mark.parametrize("name", ["x" * 57, "İ" * 29])
def test_a_name_must_fit_its_column_in_lower_case_too(name: str) -> None:
    assert prompt_name_problem(name)


def test_an_include_may_spell_its_name_loosely() -> None:
    assert Prompts({"Café menu": "Tea"}).expand("{{prompt: CAFE\u0301  Menu }}") == "Tea"


def test_an_included_text_loses_only_the_white_space_at_its_ends() -> None:
    prompts = Prompts({"A": "\n one {{prompt:B}}\n\nthree\n", "B": "two\n", "Blank": " \n"})
    assert prompts.expand(" [{{prompt:A}}{{prompt:Blank}}]\n") == " [one two\n\nthree]\n"


@pytest.mark.parametrize("text", ["{{name}}", "{x}", "{{prompt:}}", "{{prompt:a.b}}", "{{prompt:Tone}", "{{"])
def test_other_braces_are_just_text(text: str) -> None:
    prompts = Prompts({"Tone": "Warm"})
    assert prompts.expand(text) == text
    assert check_includes(text, prompts, file="f") == []


def test_pieces_of_two_texts_never_make_an_include() -> None:
    prompts = Prompts({"Name": "Tone", "Tone": "Warm"})
    assert prompts.expand("{{prompt:{{prompt:Name}}}}") == "{{prompt:Tone}}"


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("{{prompt:Tones}}", "unknown_prompt"),
        ("{{ prompt: Tone }}", "not_an_include"),
        ("{{Prompt:Tone}}", "not_an_include"),
        ('{{prompt:"Tone"}}', "not_an_include"),
        ("{{prompt:Tone.md}}", "not_an_include"),
        ("{{prompt:\u00a0Tone}}", "not_an_include"),
    ],
)
def test_a_slip_stays_as_typed_and_gets_a_warning_with_its_fix(typed: str, code: str) -> None:
    prompts = Prompts({"Tone": "Warm"})
    [problem] = check_includes(f"One.\nBe {typed}.", prompts, file="f")
    assert prompts.expand(typed) == typed
    assert (problem.severity, problem.code, problem.line, problem.column) == ("warning", code, 2, 4)
    assert problem.fix
    assert (problem.fix.text, problem.fix.end_column) == ("{{prompt:Tone}}", 4 + len(typed))


def test_an_include_that_a_text_editor_wrapped_gets_a_warning_with_its_fix() -> None:
    [problem] = check_includes("Be {{prompt:Tone of\nvoice}}.", Prompts({"Tone of voice": ""}), file="f")
    assert problem.code == "not_an_include"
    assert problem.fix == Fix("Include Tone of voice", 1, 4, 2, 8, "{{prompt:Tone of voice}}")


def test_a_cycle_is_named_and_expands_once() -> None:
    prompts = Prompts({"Top": "{{prompt:A}}", "A": "a {{prompt:B}}", "B": "b {{prompt:a}}"})
    [problem] = check_prompt("Top", prompts)
    assert (problem.severity, problem.code) == ("error", "prompt_cycle")
    assert "A → B → A" in problem.message
    assert prompts.expand("{{prompt:Top}}") == "a b {{prompt:a}}"


def test_a_prompt_that_is_included_twice_is_no_cycle() -> None:
    prompts = Prompts({"Top": "{{prompt:A}}{{prompt:B}}", "A": "{{prompt:B}}", "B": "b"})
    assert check_prompt("Top", prompts) == []
    assert prompts.expand("{{prompt:Top}}") == "bb"


@pytest.mark.parametrize("leaf", ["", "x"])
def test_a_doubling_chain_is_refused_and_its_expansion_bounded(leaf: str) -> None:
    prompts = doubling_chain(200, leaf)
    assert [problem.code for problem in check_prompt("p0", prompts)] == ["prompt_too_big"]
    assert len(prompts.expand("{{prompt:p0}}")) <= limits().file_bytes


def test_prompts_that_all_include_each_other_expand_within_the_limit() -> None:
    names = [f"p{number}" for number in range(40)]
    prompts = Prompts(dict.fromkeys(names, "".join(map(include_of, names))))
    assert len(prompts.expand("{{prompt:p0}}")) <= limits().file_bytes


def test_a_long_chain_expands_whole() -> None:
    texts = {f"p{number}": include_of(f"p{number + 1}") for number in range(3000)}
    prompts = Prompts({**texts, "p3000": "end"})
    assert check_prompt("p0", prompts) == []
    assert prompts.expand("{{prompt:p0}}") == "end"


@pytest.mark.parametrize("excess", [0, 1])
def test_the_check_and_the_expansion_agree_on_the_limit(excess: int) -> None:
    text = "{{prompt:Big}}"
    prompts = Prompts({"Big": "x" * (limits().file_bytes - len(text) + excess)})
    assert len(check_includes(text, prompts, file="f")) == excess
    assert (prompts.expand(text) == text) == bool(excess)


def test_a_text_that_includes_nothing_has_no_limit_here() -> None:
    text = "x" * limits().file_bytes + "{{prompt:Unknown}}"
    assert [problem.severity for problem in check_includes(text, Prompts({}), file="f")] == ["warning"]
    assert Prompts({}).expand(text) == text


def test_many_steps_that_include_a_large_prompt_all_get_it_without_each_keeping_it() -> None:
    large = "x" * (limits().file_bytes - 100)
    texts = [f"{number} {{{{prompt:Large}}}}" for number in range(2000)]
    expansions = Expansions(Prompts({"Large": large}), texts)
    assert expansions.weight < 20 * len(large)
    assert (expansions.of(texts[0]), expansions.of(texts[-1])) == (f"0 {large}", f"1999 {large}")


def test_only_what_a_change_newly_breaks_counts() -> None:
    before = Prompts({"Loop": "{{prompt:Loop}}", "A": "{{prompt:B}}"})
    assert new_faults(before, before.with_texts({"B": "b"}), {"agent": "{{prompt:Loop}}"}) == []
    faults = new_faults(before, before.with_texts({"B": "{{prompt:A}}"}), {})
    assert [fault.file for fault in faults] == ["prompts/A.md", "prompts/B.md"]


def test_a_prompt_is_never_read_as_code() -> None:
    pair = Pair("prompt.Tone", "from lib.crm import find\n")
    assert pair.imports == ()
    assert check_pair(pair).problems == []
    assert [problem.code for problem in check_pair(Pair("prompt.Tone", "a\0")).problems] == ["encoding"]
