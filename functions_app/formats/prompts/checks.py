"""What can be wrong with a text's includes: an unknown name, a cycle, or too much text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

from functions_app.formats.prompts.includes import Include, Prompts, include_of, includes_in, read_prompt
from functions_app.formats.prompts.names import key_of, tidy_name
from functions_app.formats.yaml.source import nearest
from functions_app.limits import limits, size_text
from functions_app.problems import Fix, Problem, Severity

# NUL, which PostgreSQL refuses, and half a surrogate pair, which UTF-8 cannot encode.
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
# An include, or what was probably meant as one.
_LIKE_AN_INCLUDE = re.compile(r"\{\{\s{0,9}prompt\s{0,9}:([^{}]{1,200})\}\}", re.IGNORECASE)
_QUOTES = "\"'`\u2018\u2019\u201c\u201d"
_MOST_WARNINGS = 20
_MOST_NAMES_OF_A_CYCLE = 8


def character_problems(text: str, *, file: str) -> list[Problem]:
    found = _NOT_TEXT.search(text)
    if found is None:
        return []
    message = "This character is not text (NUL or half a surrogate pair). Remove it."
    return [_report_at(text, file, found.span(), "error", "encoding", message)]


def check_includes(text: str, prompts: Prompts, *, file: str, cycle: Severity = "warning") -> list[Problem]:
    """Checks the includes of an agent's or a step's prompt. A cycle among the prompts is not its fault."""
    problems = [
        *_faults(text, prompts, file, cycle),
        *islice(_unknown_names(text, prompts, file), _MOST_WARNINGS),
        *islice(_near_misses(text, prompts, file), _MOST_WARNINGS),
    ]
    return sorted(problems, key=lambda problem: (problem.line, problem.column))


def check_prompt(name: str, prompts: Prompts) -> list[Problem]:
    """Checks the includes of one of the prompts."""
    prompt = prompts.by_key[key_of(name)]
    return check_includes(prompt.text, prompts, file=prompt_file(prompt.name), cycle="error")


def new_faults(before: Prompts, after: Prompts, texts: Mapping[str, str]) -> list[Problem]:
    """Lists the cycles and excess sizes that a change brings to the prompts, and to agents' texts by file."""
    texts = {**{prompt_file(each.name): each.text for each in after.by_key.values()}, **texts}
    old_prompts = {prompt_file(each.name): each.text for each in before.by_key.values()}
    problems = []
    for file, text in texts.items():
        faults = list(_faults(text, after, file, "error"))
        if faults:
            old_codes = {old.code for old in _faults(old_prompts.get(file, text), before, file, "error")}
            problems += [fault for fault in faults if fault.code not in old_codes]
        if len(problems) >= _MOST_WARNINGS:
            break
    return problems


def prompt_file(name: str) -> str:
    return f"prompts/{name}.md"


def _faults(text: str, prompts: Prompts, file: str, cycle: Severity) -> Iterator[Problem]:
    """Finds the first include that leads into a cycle, and the first that takes the text over the limit."""
    prompt = read_prompt(text)
    for include in prompt.includes:
        if prompts.leads_into_cycle(include.key):
            message = _cycle_message(prompts.cycle_from(include.key))
            yield _report_at(text, file, _span(include), cycle, "prompt_cycle", message)
            break
    size = prompt.size
    for include in prompt.includes:
        size += prompts.sizes.get(include.key, 0)
        if include.key in prompts.sizes and size > limits().file_bytes:
            limit = size_text(limits().file_bytes)
            message = f"With {include.name}, {file} grows past the limit of {limit}. Include less."
            yield _report_at(text, file, _span(include), "error", "prompt_too_big", message)
            break


def _cycle_message(names: list[str]) -> str:
    if len(names) > _MOST_NAMES_OF_A_CYCLE:
        names = [*names[: _MOST_NAMES_OF_A_CYCLE - 2], "…", names[-1]]
    return f"{names[0]} includes itself: {' → '.join(names)}. Remove one of these includes."


def _unknown_names(text: str, prompts: Prompts, file: str) -> Iterator[Problem]:
    for include in read_prompt(text).includes:
        if include.key in prompts.by_key:
            continue
        message = f"There is no prompt named {include.name}, so the model gets its include as typed."
        problem = _report_at(text, file, _span(include), "warning", "unknown_prompt", message)
        meant = nearest(include.name, prompts.names)
        # A prompt that included itself would be worse off.
        if meant and prompt_file(meant) != file:
            problem = _fixed_as(problem, text[include.start : include.end], meant)
        yield problem


def _near_misses(text: str, prompts: Prompts, file: str) -> Iterator[Problem]:
    """Finds what names a prompt and is no include: for a stray space or capital, quotes, or a line break."""
    for found in _LIKE_AN_INCLUDE.finditer(text):
        typed = found[0]
        name = tidy_name(" ".join(found[1].split()).strip(_QUOTES).removesuffix(".md"))
        if includes_in(typed) or key_of(name) not in prompts.by_key:
            continue
        message = f"{name} is not included. Write exactly {include_of(name)}, on one line."
        problem = _report_at(text, file, found.span(), "warning", "not_an_include", message)
        yield _fixed_as(problem, typed, name)


def _fixed_as(problem: Problem, typed: str, name: str) -> Problem:
    """Gives the problem a fix that replaces what was typed there with an include."""
    end_line = problem.line + typed.count("\n")
    end_column = problem.column + len(typed)
    if "\n" in typed:
        end_column = len(typed) - typed.rfind("\n")
    fix = Fix(f"Include {name}", problem.line, problem.column, end_line, end_column, include_of(name))
    return replace(problem, fix=fix)


def _span(include: Include) -> tuple[int, int]:
    return include.start, include.end


def _report_at(
    text: str, file: str, span: tuple[int, int], severity: Severity, code: str, message: str
) -> Problem:
    start, end = span
    line = text.count("\n", 0, start) + 1
    column = start - text.rfind("\n", 0, start)
    return Problem(file, line, column, severity, code, message, end_column=column + end - start)
