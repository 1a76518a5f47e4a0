"""The one way to call a function: admit, validate, execute, redact, record."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from functions_app.failures import FUNCTION_FAILED, CallError, CallFailure, reply_for
from functions_app.formats.schema.arguments import Accepted, InvalidArguments, SlowArguments, accept_arguments
from functions_app.json_types import Json
from functions_app.limits import KB, limits
from functions_app.runtime.admission import admitted
from functions_app.runtime.approving import ASKED, TOO_LATE, AwaitsApproval, last_turns
from functions_app.runtime.call import Call
from functions_app.runtime.conversation_changes import ConversationChanges
from functions_app.runtime.effects import Effects
from functions_app.runtime.excerpts import excerpt
from functions_app.runtime.found_credentials import CredentialFinder
from functions_app.runtime.heavy_work import SMALL, SMALL_TEXT, off_loop, size_of
from functions_app.runtime.outputs import Outputs, plain_json
from functions_app.runtime.tool import Tool
from functions_app.runtime.trace import FIELD_LENGTH
from functions_app.runtime.values import CallInput, CallResult, Question

logger = logging.getLogger(__name__)

LONGEST_ERROR = 2 * KB
MOMENT_SECONDS = 0.002
CANCELLED = CallError("cancelled", "The caller left before the function had finished.")
INTERNAL_ERROR = CallError("internal_error", "The server met an unexpected error. Its log has the details.")

# Stores a result, and gives it back as it was stored.
Recorder = Callable[[CallResult], Awaitable[CallResult]]


async def run_call(
    tool: Tool,
    call_input: CallInput,
    effects: Effects,
    *,
    record: Recorder | None = None,
    record_early: Recorder | None = None,
    run_id: str | None = None,
) -> CallResult:
    """Runs a function to its result, whatever the function or the model does.

    `record` gets the result even if the caller is cancelled, and what it gives back is returned.
    `record_early` gets the model's answer at the moment when the function goes on in the background.
    """
    finder = CredentialFinder()
    call = Call(call_input, finder.watching(effects, call_input.tenant), tool.variables, tool.credentials)
    call.run_id = run_id or call.run_id
    error: CallError | None = CANCELLED
    try:
        error = await _attempt(tool, call, finder, record_early)
    finally:
        # It holds the call, which would otherwise wait for the garbage collector.
        call.answer_early = None
        result = await _to_the_end(_conclude(call, error, record, finder))
    return result


async def refuse_call(call_input: CallInput, code: str, message: str, record: Recorder) -> CallResult:
    """Has `record` store a call that no function could take, as `run_call` would."""
    call = Call(call_input, Effects())
    return await _to_the_end(_conclude(call, CallError(code, message), record, CredentialFinder()))


def failed_call(call_input: CallInput, code: str, message: str) -> CallResult:
    """Makes the result of a call that no function could take."""
    return _result(Call(call_input, Effects()), CallError(code, message), duration_ms=0)


async def _attempt(
    tool: Tool, call: Call, finder: CredentialFinder, record_early: Recorder | None
) -> CallError | None:
    """Admits, validates and executes the call. Gives its error, or None if it succeeded."""
    deadline = asyncio.timeout(call.seconds)
    call.answer_early = partial(_answer_early, call, deadline, finder, record_early)
    try:
        with admitted(call.input.tenant):
            async with deadline:
                await _validate(tool, call)
                await tool.execute(call)
    except AwaitsApproval:
        pass
    except InvalidArguments as error:
        return CallError("invalid_arguments", str(error))
    except CallFailure as failure:
        return _blame_variables(failure.error, call.missing_variables)
    except Exception:
        if deadline.expired():
            seconds, subject = call.time_limit
            return CallError(
                "timeout", f"The function took more than {seconds:g} s, the limit for {subject}."
            )
        # Not `logger.exception`: the traceback may quote a secret, or a credential that the call has met.
        details = call.outputs.text(traceback.format_exc())
        await _to_the_end(_redacted_result(call, INTERNAL_ERROR, finder))
        logger.error("Calling %s failed.\n%s", tool.definition.name, finder.value(details))
        return INTERNAL_ERROR
    # A gathered request that had been started before the question may have left after it.
    if call.questions.open is not None and call.has_acted:
        return TOO_LATE
    return None


async def _answer_early(
    call: Call, deadline: asyncio.Timeout, finder: CredentialFinder, record: Recorder | None
) -> None:
    """Gives the call the background's time, and has the model's answer recorded if anyone waits for it."""
    if deadline.expired():
        return
    deadline.reschedule(asyncio.get_running_loop().time() + limits().background_seconds)
    if record is None:
        return
    answer = await record(await _redacted_result(call, None, finder, is_early=True))
    if answer.error is not None:
        raise CallFailure(answer.error.code, answer.error.message)


async def _validate(tool: Tool, call: Call) -> None:
    """Gives the call its arguments as mended, which the log, an approval and a replay then have too."""
    call.arguments, notes = await _accepted(tool, call)
    call.is_validated = True
    for note in notes:
        call.trace.add("note", text=note)


async def _accepted(tool: Tool, call: Call) -> Accepted:
    """Holds the arguments to the tool's schema, in a thread unless that takes only a moment."""
    parameters = tool.definition.parameters
    check = partial(accept_arguments, parameters, call.arguments, keeps_floats=call.input.keeps_floats)
    if size_of(call.arguments, most=SMALL_TEXT) <= SMALL_TEXT:
        # Even small arguments can use up the validator's whole budget.
        with suppress(SlowArguments):
            return check(seconds=MOMENT_SECONDS)
    return await call.off_loop(check)


def _blame_variables(error: CallError, missing: list[str]) -> CallError:
    """Names the empty variables that a crashed script read, since they are the likely cause."""
    if error.code != "script_error" or not missing:
        return error
    if len(missing) == 1:
        subject = f"variable {missing[0]} is"
    else:
        subject = f"variables {', '.join(missing)} are"
    message = f"The {subject} empty and must be set for this agent. The function stopped with {error.message}"
    return CallError("missing_variable", message, error.line)


async def _conclude(
    call: Call, error: CallError | None, record: Recorder | None, finder: CredentialFinder
) -> CallResult:
    """Makes the call's result, and has it recorded."""
    result = await _redacted_result(call, error, finder)
    if record is None:
        return result
    return await record(result)


async def _redacted_result(
    call: Call, error: CallError | None, finder: CredentialFinder, *, is_early: bool = False
) -> CallResult:
    """Redacts what the call gathered, in a thread if that is a lot."""
    duration_ms = call.trace.elapsed_ms

    def make_result() -> CallResult:
        result = _result(call, error, duration_ms=duration_ms)
        if is_early:
            result = replace(result, reply=call.outputs.text(call.early_reply or ""))
        finder.look_in(result)
        return result

    tenant = call.input.tenant
    small = _has_small_result(call, error)
    # Urgent, since the call's time limit does not cover these waits.
    result = await off_loop(tenant, make_result, small=small, urgent=True)
    if not finder.has_any:
        return result
    return await off_loop(tenant, partial(finder.masked, result), small=small and finder.has_few, urgent=True)


def _has_small_result(call: Call, error: CallError | None) -> bool:
    changes = call.changes
    parts = [call.arguments, call.replies, call.inputs, changes.conversation.variables, changes.saved]
    parts += [message.html for message in call.messages]
    parts += [call.early_reply, error and error.message]
    return call.trace.size + size_of(parts, most=SMALL) <= SMALL


def _result(call: Call, error: CallError | None, *, duration_ms: int) -> CallResult:
    outputs = call.outputs
    question = None
    # A call that fails leaves its conversation as it was, and so does one that is to run again.
    changes = ConversationChanges(call.input)
    if error is not None:
        error, reply = _failure(call, error)
    elif call.questions.open is not None:
        question = Question(
            text=call.questions.open,
            passed=tuple(call.questions.passed),
            last_turns=last_turns(call.input.history, outputs),
            arguments=plain_json(call.arguments),
        )
        changes.await_approval()
        reply = ASKED
    else:
        changes = call.changes
        reply = outputs.text("\n".join(call.replies))
    return CallResult(
        run_id=call.run_id,
        arguments=_arguments_to_keep(call),
        reply=reply,
        error=error,
        loop_back=call.loop_back,
        messages=tuple(call.messages),
        events=outputs.value(changes.events),
        conversation=replace(changes.conversation, variables=outputs.value(changes.conversation.variables)),
        trace=call.trace.finish(interrupted=error is not None),
        duration_ms=duration_ms,
        saved=outputs.value(changes.saved),
        inputs=call.trace.fitted(call.inputs),
        acted=call.acts.any,
        question=question,
    )


def _failure(call: Call, error: CallError) -> tuple[CallError, str]:
    """Gives the error as a result may show it, and the model's reply."""
    shown = replace(_redacted(error, call.outputs), may_have_acted=call.acts.any)
    if error.code == FUNCTION_FAILED:
        # Whole, though the error has only its start.
        return shown, call.outputs.text(error.message)
    return shown, reply_for(shown)


def _arguments_to_keep(call: Call) -> Json:
    if call.is_validated or size_of(call.arguments, most=FIELD_LENGTH) <= FIELD_LENGTH:
        return call.outputs.value(call.arguments)
    return excerpt(call.arguments, call.outputs)


def _redacted(error: CallError, outputs: Outputs) -> CallError:
    message, was_cut = outputs.start_of(error.message, LONGEST_ERROR)
    if was_cut:
        message += "…"
    return replace(error, message=message)


async def _to_the_end(work: Awaitable[CallResult]) -> CallResult:
    """Holds back the caller's cancellation until `work` is done."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task])
        raise
