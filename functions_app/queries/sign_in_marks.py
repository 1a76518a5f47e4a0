"""What the marks in functions' code say about a variable's sign-in."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from functions_app.formats.oauth.marks import read_mark
from functions_app.formats.oauth.prefill import Prefill
from functions_app.models import Agent, Attachment, Service
from functions_app.queries.libraries import LinkedFunction, linked_functions


@dataclass(frozen=True)
class Marked:
    """A form's values, with the names of the functions that they came from."""

    prefill: Prefill
    functions: list[str]
    # Those whose marks name another grant or address, and were not used.
    differing: list[str]


def marked_sign_in(scope: Service | None, agent: Agent | None, name: str) -> Marked | None:
    """Gives the first mark for the variable, with the scopes and hosts of all that agree with it."""
    marks = _marks(scope, agent, name)
    if not marks:
        return None
    first = next(iter(marks.values()))
    agreeing = {function: mark for function, mark in marks.items() if _provider(mark) == _provider(first)}
    scopes = dict.fromkeys(each for mark in agreeing.values() for each in mark.scopes)
    hosts = dict.fromkeys(each for mark in agreeing.values() for each in mark.hosts)
    merged = replace(first, scopes=tuple(scopes), hosts=tuple(hosts))
    return Marked(merged, list(agreeing), [function for function in marks if function not in agreeing])


def marked_among(scope: Service | None, names: Collection[str]) -> set[str]:
    """Gives those of the variables for which some function has a mark."""
    if not names:
        return set()
    functions = linked_functions(scope)
    return {name for name in names if _marks_in(functions, name)}


def _marks(scope: Service | None, agent: Agent | None, name: str) -> dict[str, Prefill]:
    """Gives each function's mark. Functions that agents use go before the rest, to ask for no more scopes."""
    functions = linked_functions(scope)
    attachments = Attachment.objects.filter(agent__service=scope)
    if agent:
        attachments = attachments.filter(agent=agent)
    used = set(attachments.values_list("key", flat=True))
    in_use = [linked for linked in functions if linked.function.key in used]
    return _marks_in(in_use, name) or _marks_in(functions, name)


def _marks_in(functions: list[LinkedFunction], name: str) -> dict[str, Prefill]:
    """Gives the mark of each function that reads the variable: its own, or else one of its libraries'."""
    marks: dict[str, Prefill] = {}
    for linked in functions:
        if not linked.reads(name):
            continue
        for code in [linked.function.current.code, *linked.libraries.values()]:
            if mark := read_mark(code, name):
                marks.setdefault(linked.function.name, mark)
    return marks


def _provider(mark: Prefill) -> tuple[str, str, str]:
    return mark.grant, mark.token_url, mark.authorize_url
