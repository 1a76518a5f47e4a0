"""A logged run, made ready to be called again with any code. Nothing goes out, and nothing is stored."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache, partial

from functions_app.failures import CallFailure
from functions_app.json_types import Json, JsonObject
from functions_app.runtime.behaviour import Behaviour
from functions_app.runtime.found_credentials import logged_result
from functions_app.runtime.heavy_work import is_small, off_loop, size_of
from functions_app.runtime.made_up import arguments_with_values, made_up_secret, made_up_values, with_values
from functions_app.runtime.outputs import Variables
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.playback import Playback
from functions_app.runtime.programs import Program
from functions_app.runtime.records import Recorded
from functions_app.runtime.sign_ins import KnownToken, TokenNeed
from functions_app.runtime.tool import Tool
from functions_app.runtime.trace import FIELD_LENGTH
from functions_app.runtime.values import CallInput, CallResult, Conversation, VariableValue

# What the name of a secret that holds an address ends with.
_URL_ENDINGS = ("url", "uri", "webhook", "endpoint")
_REMEMBERED_AGENTS = 64


@dataclass(frozen=True)
class Setting:
    """What a run's call had around it, beyond what its code read."""

    started_at: datetime
    tenant: str
    caller: str | None
    # The step that the conversation was in before the call.
    step: str | None
    # The rest is the agent's of today. Its secrets are not decrypted, and have a blank value.
    variables: Mapping[str, VariableValue]
    # Why each sign-in that is not connected gives no token, by its name.
    refusals: Mapping[str, str]
    steps: Sequence[str] | None
    transfer_to: str | None


@dataclass(frozen=True)
class Take:
    """One replayed call."""

    result: CallResult
    # As the run log would have it.
    record: Recorded
    behaviour: Behaviour
    # See Playback.
    unanswered: str
    sent: Mapping[str, Sequence[str]]


class PastCall:
    """All that a run's call was given, with a made-up value for each secret and credential."""

    def __init__(self, run: Recorded, setting: Setting, own: Program) -> None:
        """`own` is the code that made the run."""
        made_up = made_up_values(run, own.tool.definition.parameters)
        inputs = with_values(run.inputs, made_up)
        self._setting = setting
        self._trace = with_values(run.trace, made_up)
        self._search_limits: dict[str, int] = {}
        self._now = setting.started_at
        if "now" in inputs:
            self._now = datetime.fromisoformat(inputs["now"])
        self._values_read = _values_read(run, inputs, made_up, setting.variables)
        conversation = run.result["conversation"]
        saved = with_values(conversation["variables"], made_up)
        # Whether the run has the saved values as they were before the call. It drops very large ones.
        self.knows_saved = "saved" in inputs and size_of(saved, most=FIELD_LENGTH) <= FIELD_LENGTH
        if self.knows_saved:
            saved = inputs["saved"]
        self._input = CallInput(
            arguments_with_values(run.arguments, made_up),
            conversation=Conversation(conversation["id"], setting.caller, setting.step, saved),
            history=inputs.get("history", ()),
            tenant=setting.tenant,
            steps=setting.steps,
            transfer_to=_transferred_to(run) or setting.transfer_to,
        )

    def keep_floats(self) -> None:
        """From now on, gives the code a 3.0 for an integer as the log has it."""
        self._input = replace(self._input, keeps_floats=True)

    async def take(self, program: Program, *, seed: int = 0, unsaved: Collection[str] = ()) -> Take:
        """Calls the program. The conversation starts without the `unsaved` values."""
        tenant = self._input.tenant
        conversation = self._input.conversation
        saved = {name: value for name, value in conversation.variables.items() if name not in unsaved}
        call_input = replace(
            self._input,
            variables=self._variables_for(program.tool),
            conversation=replace(conversation, variables=saved),
        )
        world = Playback(self._trace, now=self._now, tenant=tenant, search_limits=self._search_limits)
        effects = world.effects(seed, is_parallel=program.is_parallel)
        effects = replace(effects, access_token=self._refuse_token)
        result = await run_call(program.tool, call_input, effects, record_early=world.enter_background)
        small = is_small(result.reply, result.trace, result.saved)
        return await off_loop(tenant, partial(_take_of, result, world), small=small)

    async def _refuse_token(self, need: TokenNeed) -> KnownToken:
        """Fails as a live call would. Only a sign-in that gives no token today asks for one."""
        raise CallFailure("missing_variable", self._setting.refusals[need.name])

    def _variables_for(self, tool: Tool) -> Variables:
        """Gives the values that the run read, and for any other name the agent's value of today."""
        named = {use.name for use in tool.variables}
        variables = {}
        for name, variable in self._setting.variables.items():
            if variable.secret and name in named and not variable.sign_in:
                is_url = name.lower().endswith(_URL_ENDINGS)
                variable = replace(variable, value=made_up_secret(name, is_url=is_url))
            variables[name] = variable
        return _prepared(tuple((variables | self._values_read).items()))


@lru_cache(maxsize=_REMEMBERED_AGENTS)
def _prepared(values: tuple[tuple[str, VariableValue], ...]) -> Variables:
    """Prepares values for redacting, which most runs of an agent can share. No secret in them is real."""
    return Variables(dict(values))


def _values_read(
    run: Recorded, inputs: JsonObject, made_up: Mapping[str, Json], today: Mapping[str, VariableValue]
) -> dict[str, VariableValue]:
    values = {entry["name"]: VariableValue("") for entry in run.entries("variable")}
    for name, value in inputs.get("variables", {}).items():
        if value is not None:
            values[name] = VariableValue(value)
            continue
        # Today's lock, since that is what the new text will be held to.
        lock = today[name].lock if name in today else None
        values[name] = VariableValue(made_up[name], secret=True, lock=lock)
    return values


def _transferred_to(run: Recorded) -> str | None:
    numbers = [event["to"] for event in run.result["events"] if event["type"] == "transfer"]
    return next(iter(numbers), None)


def _take_of(result: CallResult, world: Playback) -> Take:
    record = Recorded(result.arguments, result.inputs, logged_result(result), result.trace)
    values = record.result["conversation"]["variables"]
    # From the record, which has masked them.
    saved = {name: value for name, value in values.items() if name in result.saved}
    return Take(result, record, Behaviour.of(record, saved), world.unanswered, world.sent)
