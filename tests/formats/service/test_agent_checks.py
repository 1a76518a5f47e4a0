import pytest

from functions_app.formats.service.agent import AgentSpec, StepSpec
from functions_app.formats.service.agent_checks import check_agent
from tests.support.yaml_samples import arg, builtin, entry, text_of

OWN, ONE, TWO = (f"agents/desk/{step}functions.yaml" for step in ("", "steps/one/", "steps/two/"))
F = text_of(entry())
NEXT = text_of(entry(execution=builtin("proceed")))


def to(step):
    return text_of(entry(execution=builtin("proceed", step=step)))


def step(slug, text="[]", *attached):
    return StepSpec(slug, functions=attached, functions_yaml=text)


def found(own="", steps=(), attached=(), **keywords):
    spec = AgentSpec("desk", "Desk", functions=attached, functions_yaml=own, steps=tuple(steps))
    return [(problem.file, problem.line, problem.code) for problem in check_agent(spec, **keywords)]


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        ({"steps": [step("one", F), step("two", F)]}, []),
        ({"steps": [step("one", F), step("two", "[]", "f")]}, []),
        ({"own": F, "steps": [step("one", F)]}, [(ONE, 1, "name_collision")]),
        ({"own": F, "attached": ("F",)}, [(OWN, 1, "name_collision")]),
        ({"own": F, "steps": [step("one", "[]", "f")]}, [(OWN, 1, "name_collision")]),
        ({"attached": ("f",), "steps": [step("one", F)]}, [(ONE, 1, "name_collision")]),
        ({"attached": ("f",), "steps": [step("one", "[]", "f")]}, [(ONE, 1, "name_collision")]),
        ({"steps": [step("one", F, "f")]}, [(ONE, 1, "name_collision")]),
        ({"steps": [step("one", NEXT), step("two", to("one"))]}, []),
        ({"steps": [step("one"), step("two", NEXT)]}, [(TWO, 6, "unknown_step")]),
        ({"steps": [step("one", to("three"))]}, [(ONE, 7, "unknown_step")]),
        ({"own": NEXT, "steps": [step("one"), step("two")]}, []),
        ({"own": NEXT, "steps": [step("one")]}, [(OWN, 6, "unknown_step")]),
        ({"own": NEXT}, [(OWN, 6, "unknown_step")]),
        ({"steps": [step("one"), step("one")]}, [(ONE, 1, "duplicate_step")]),
        ({"steps": [step("a" * 64)]}, []),
        ({"steps": [step("a" * 65)]}, [(ONE.replace("one", "a" * 65), 1, "bad_slug")]),
    ],
)
def test_the_rules_between_files(agent, expected):
    assert found(**agent) == expected


def test_a_faulty_entry_is_still_checked_against_the_other_files():
    own = to("nowhere").replace("Does it.", "")
    assert [code for *_, code in found(own, attached=("f",))] == [
        "name_collision",
        "no_description",
        "unknown_step",
    ]


def test_a_connections_problem_lands_on_its_entry():
    execution = builtin("integration", actionId="calcom.list_bookings", bindingId="9")
    text = text_of(entry(), entry(name="g", args=[arg("event_type_id")], execution=execution))
    asked = []

    def refuse(file, execution):
        if execution.connection_problem([]) is None:
            return None
        asked.append((file, execution.options["bindingId"]))
        return "Connect Cal.com first."

    assert found(steps=[step("one", text)]) == []
    assert found(steps=[step("one", text)], connection_problem=refuse) == [(ONE, 10, "connection")]
    assert asked == [(ONE, "9")]
