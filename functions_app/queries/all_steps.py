"""Steps for a host that lists its tools only once: one list for them all, and the way between them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from functions_app.formats.function.definition import Definition
from functions_app.formats.schema.references import DEFINITIONS, with_inlined_references
from functions_app.formats.schema.structure import Schema, either, property_forms
from functions_app.queries.toolbox import Toolbox
from functions_app.runtime.values import Conversation


def definitions_of_all_steps(toolbox: Toolbox, conversation: Conversation) -> list[Definition]:
    """Lists every function that the conversation may come to call, each name once."""
    if conversation.ended:
        return []
    # A list that is for no conversation may be kept for good, so it must hold at any hour.
    at_any_hour = conversation.id is None
    by_name: dict[str, dict[str, Definition]] = defaultdict(dict)
    for step in toolbox.steps or [""]:
        for name, offered in toolbox.on_offer(Conversation(step=step), at_any_hour=at_any_hour).items():
            by_name[name][step] = offered.definition
    return [_merged(by_step) for by_step in by_name.values()]


def steps_with(toolbox: Toolbox, name: str) -> list[str]:
    """Lists the steps in which a function of this name is on offer."""
    return [step for step in toolbox.steps if toolbox.offered(Conversation(step=step), name)]


def first_moves(toolbox: Toolbox, start: str, goals: list[str]) -> list[str]:
    """Names the declared functions of `start` that begin a shortest way to one of the `goals`.

    Only running AirScript shows where that leads, so a step that has some is taken to lead to the next.
    """
    moves = {step: _moves_from(toolbox, step) for step in toolbox.steps}
    targets = {step: set(moves[step].values()) for step in toolbox.steps}
    for step, following in pairwise(toolbox.steps):
        if any(offered.execution is None for offered in toolbox.functions[step]):
            targets[step].add(following)
    # Going back from the goals, one move at a time.
    near = set(goals)
    while True:
        names = [name for name, target in moves[start].items() if target in near]
        farther = {step for step in targets if targets[step] & near}
        # Without a name, a way from `start` begins with AirScript.
        if names or start in farther or farther <= near:
            return names
        near |= farther


def _moves_from(toolbox: Toolbox, step: str) -> dict[str, str]:
    """Gives the step that each of a step's declared functions leads to, by the function's name."""
    following = dict(pairwise(toolbox.steps))
    moves = {}
    for name, offered in toolbox.on_offer(Conversation(step=step)).items():
        move = offered.execution and offered.execution.move()
        if not move:
            continue
        target = move.step or following.get(step)
        if target is not None and target in toolbox.steps:
            moves[name] = target
    return moves


def _merged(by_step: Mapping[str, Definition]) -> Definition:
    """Gives one definition for functions of one name in several steps. A call is held to its step's own."""
    first, *others = by_step.values()
    if all(other == first for other in others):
        return first
    description = "\n".join(_in_step(step, definition) for step, definition in by_step.items())
    # A hint such as readOnlyHint must be true of them all.
    annotations = {
        name: value
        for name, value in first.annotations.items()
        if all(other.annotations.get(name) == value for other in others)
    }
    merged = replace(first, description=description, annotations=annotations)
    if all(other.parameters == first.parameters for other in others):
        return merged
    schemas = [with_inlined_references(definition.parameters) for definition in by_step.values()]
    return replace(merged, parameters=_any_of(schemas), strict=False)


def _in_step(step: str, definition: Definition) -> str:
    arguments = ", ".join(definition.parameters.get("properties", ())) or "none"
    return f"In the step {step}: {definition.description} (Arguments: {arguments}.)"


def _any_of(schemas: list[Schema]) -> Schema:
    """Gives an object's schema with the properties of all these, of which it requires what they all do."""
    forms = property_forms(schemas)
    properties = {name: either(each) for name, each in forms.items()}
    required = [name for name in forms if all(name in schema.get("required", ()) for schema in schemas)]
    merged: Schema = {"type": "object", "properties": properties, "required": required}
    # Only what recurses or is too big has not been inlined.
    for keyword in DEFINITIONS:
        referred = {name: part for schema in schemas for name, part in schema.get(keyword, {}).items()}
        if referred:
            merged[keyword] = referred
    return merged
