"""Vapi's function tools. One message may hold several tool calls, in any shape that Vapi documents."""

import json

from django.http import JsonResponse
from ninja import Router
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from console.api.hooks.answering import call_for_platform
from console.api.hooks.reading import Foreign, filled, history_of
from console.api.hooks.vapi_control import Line, controlling
from console.api.keys import AnyKey, KeyedRequest
from functions_app.actions.actors import Actor
from functions_app.actions.calls import CallRequest, find_agent
from functions_app.json_types import Json, JsonObject
from functions_app.models import Run

router = Router(auth=AnyKey(), tags=["Voice platforms"])
# Far more than a model asks for at once.
MOST_TOOL_CALLS = 100


class Camel(Foreign):
    model_config = ConfigDict(alias_generator=to_camel)


class VapiFunction(Camel):
    name: str | None = None
    arguments: Json = Field(None, description="An object, or its JSON text.")
    parameters: Json = Field(None, description="Another name for `arguments`.")

    def given(self) -> Json:
        if self.arguments is None:
            return self.parameters
        return self.arguments


class VapiToolCall(VapiFunction):
    id: str = Field(description="Its idempotency key.")
    function: VapiFunction | None = Field(None, description="Its fields may also stand beside `id`.")

    def called(self) -> VapiFunction:
        return self.function or self


class VapiTool(Camel):
    name: str | None = None
    function: JsonObject | None = Field(None, description="The tool's definition, of which `name` is read.")
    tool_call: VapiToolCall

    def named_call(self) -> VapiToolCall:
        """Gives its call, which may have left the function's name to the tool."""
        called = self.tool_call.called()
        definition = self.function or {}
        called.name = called.name or self.name or str(definition.get("name", ""))
        return self.tool_call


class VapiCustomer(Camel):
    number: str | None = Field(None, description="The caller.")
    sip_uri: str | None = Field(None, description="The caller, if there is no number.")


class VapiMonitor(Camel):
    control_url: str | None = Field(None, description="Gets messages, a transfer and the end of the call.")


class VapiCall(Camel):
    id: str | None = Field(None, description="The conversation.")
    customer: VapiCustomer | None = None
    monitor: VapiMonitor | None = None


class VapiChat(Camel):
    id: str | None = Field(None, description="The conversation, if there is no call and no session.")
    session_id: str | None = Field(None, description="The conversation, if there is no call.")
    messages: list[JsonObject] | None = None
    input: str | list[JsonObject] | None = None

    def turns(self) -> list[JsonObject]:
        earlier = self.messages or []
        if isinstance(self.input, str):
            return [*earlier, {"role": "user", "content": self.input}]
        return [*earlier, *(self.input or [])]


class VapiArtifact(Camel):
    messages: list[JsonObject] | None = Field(None, description="The history.")
    openai_messages: list[JsonObject] | None = Field(None, alias="messagesOpenAIFormatted")


class VapiMessage(Camel):
    type: str = Field("tool-calls", description="Any other than `tool-calls` is only acknowledged.")
    tool_call_list: list[VapiToolCall] | None = Field(None, max_length=MOST_TOOL_CALLS)
    tool_calls: list[VapiToolCall] | None = Field(None, max_length=MOST_TOOL_CALLS)
    tool_with_tool_call_list: list[VapiTool] | None = Field(None, max_length=MOST_TOOL_CALLS)
    call: VapiCall | None = None
    chat: VapiChat | None = None
    customer: VapiCustomer | None = None
    artifact: VapiArtifact | None = None

    def asked_for(self) -> list[VapiToolCall]:
        """Gives the tool calls. Each of the three lists, where it is sent, holds them all."""
        with_tools = [tool.named_call() for tool in self.tool_with_tool_call_list or []]
        return self.tool_call_list or self.tool_calls or with_tools

    def conversation(self) -> str | None:
        if self.call and self.call.id:
            return filled(self.call.id)
        if self.chat:
            # Each turn of a chat has an id of its own.
            return filled(self.chat.session_id) or filled(self.chat.id)
        return None

    def caller(self) -> str | None:
        customers = [self.customer]
        if self.call:
            customers.append(self.call.customer)
        numbers = [customer.number for customer in customers if customer]
        addresses = [customer.sip_uri for customer in customers if customer]
        return next(filter(None, map(filled, numbers + addresses)), None)

    def control_url(self) -> str | None:
        if self.call and self.call.monitor:
            return self.call.monitor.control_url
        return None

    def history(self) -> list[dict[str, str]]:
        turns = None
        if self.artifact:
            turns = self.artifact.messages or self.artifact.openai_messages
        if self.chat and not turns:
            turns = self.chat.turns()
        return history_of(
            (turn.get("role"), turn.get("message") or turn.get("content")) for turn in turns or []
        )


class VapiRequest(Camel):
    message: VapiMessage


class VapiResult(BaseModel):
    tool_call_id: str = Field(alias="toolCallId")
    name: str
    result: str | None = Field(None, description="The reply, on one line, if the call succeeded.")
    error: str | None = Field(None, description="The reply, on one line, if it failed or was refused.")


class VapiAnswer(BaseModel):
    results: list[VapiResult] | None = Field(None, description="Left out for a message of another type.")


@router.post("/agents/{agent}/hooks/vapi", response=VapiAnswer, by_alias=True)
async def vapi_hook(request: KeyedRequest, agent: str, body: VapiRequest) -> JsonResponse:
    """Runs the tool calls of a message from Vapi, in order. A failure or a refusal is a result too."""
    message = body.message
    if message.type != "tool-calls":
        request.auth.require_calling()
        await find_agent(request.auth, agent)
        return JsonResponse({})
    history = message.history()
    line = Line(message.control_url())
    results = []
    for tool_call in message.asked_for():
        results.append(await _run(request.auth, agent, line, message, tool_call, history))
    return JsonResponse({"results": results})


async def _run(
    actor: Actor,
    agent: str,
    line: Line,
    message: VapiMessage,
    tool_call: VapiToolCall,
    history: list[dict[str, str]],
) -> JsonObject:
    function = tool_call.called()
    name = function.name or ""
    async with controlling(line) as control:
        call = CallRequest(
            agent=agent,
            name=name,
            arguments=function.given(),
            source=Run.Source.API,
            conversation=message.conversation(),
            caller=message.caller(),
            history=history,
            history_may_grow=True,
            idempotency_key=_idempotency_key(message, tool_call),
            hand_over=control.hand_over,
        )
        answer = await call_for_platform(actor, call, control.say)
    field = "result" if answer.ok else "error"
    return {"toolCallId": tool_call.id, "name": name, field: _on_one_line(answer.reply)}


def _idempotency_key(message: VapiMessage, tool_call: VapiToolCall) -> str | None:
    """Gives a key that only a retry shares. The id is the model's, and may recur in another call."""
    if not tool_call.id:
        return None
    function = tool_call.called()
    parts = [tool_call.id, message.conversation(), message.caller(), function.name, function.given()]
    return json.dumps(parts, sort_keys=True)


def _on_one_line(reply: str) -> str:
    """Joins the lines, since Vapi fails on a result with a line break."""
    lines = [line.strip() for line in reply.splitlines()]
    return " ".join(line for line in lines if line)
