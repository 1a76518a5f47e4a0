"""Finds the steps that a function's code moves to by name."""

from functions_app.airscript.program import argument, read_program


def steps_named(code: str) -> set[str]:
    """Gives the names that the code passes to `air.proceed`. `code` must have passed its check."""
    program = read_program(code)
    steps: set[str] = set()
    for call, member in program.air_calls.items():
        if member != "proceed":
            continue
        target = argument(call, 0, "step")
        if target:
            steps.update(program.texts(target) or ())
    return steps
