"""The steps that a function's code moves to by name."""

from functions_app.airscript.program import argument, read_program


def steps_named(code: str) -> set[str]:
    """`code` must have passed its check."""
    program = read_program(code)
    targets = (argument(call, 0, "step") for call, name in program.air_calls.items() if name == "proceed")
    return {step for target in targets if target for step in program.texts(target) or ()}
