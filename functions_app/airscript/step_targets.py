"""Finds the steps that a function's code moves to by name."""

from functions_app.airscript.libraries import NO_LIBRARIES, Libraries
from functions_app.airscript.program import argument, read_program


def steps_named(code: str, libraries: Libraries = NO_LIBRARIES) -> set[str]:
    """Gives the names that checked code, or one of its libraries, passes to `air.proceed`."""
    program = read_program(code, libraries)
    steps: set[str] = set()
    for call in program.all_calls:
        if program.member(call.func) != "proceed":
            continue
        target = argument(call, 0, "step")
        if target:
            steps.update(program.texts(target) or ())
    return steps
