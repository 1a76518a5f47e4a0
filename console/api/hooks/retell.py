"""Retell's custom functions."""

from django.http import HttpResponse
from ninja import Router
from pydantic import Field

from console.api.hooks.answering import Answer, answer_in_json
from console.api.hooks.reading import Foreign, filled, history_of
from console.api.keys import AnyKey, KeyedRequest
from functions_app.actions.calls import CallRequest
from functions_app.json_types import Json, JsonObject
from functions_app.models import Run

router = Router(auth=AnyKey(), tags=["Voice platforms"])
# Retell cuts an answer off here.
MOST_CHARACTERS = 15_000


class RetellCall(Foreign):
    call_id: str | None = Field(None, description="The conversation.")
    direction: str | None = Field(None, description="`inbound` or `outbound`. A web call has none.")
    from_number: str | None = Field(None, description="The caller, unless the call is outbound.")
    to_number: str | None = Field(None, description="The caller, if the call is outbound.")
    transcript_object: list[JsonObject] | None = Field(None, description="The history: {role, content}.")
    transcript_with_tool_calls: list[JsonObject] | None = Field(None, description="Read in its absence.")

    def customer(self) -> str | None:
        if self.direction == "outbound":
            return filled(self.to_number)
        return filled(self.from_number)

    def history(self) -> list[dict[str, str]]:
        turns = self.transcript_object or self.transcript_with_tool_calls or []
        return history_of((turn.get("role"), turn.get("content")) for turn in turns)


class RetellRequest(Foreign):
    name: str = Field(description="The function that the model chose.")
    args: Json = Field(None, description="Its arguments.")
    call: RetellCall | None = None


@router.post("/agents/{agent}/hooks/retell", response=Answer)
async def retell_hook(request: KeyedRequest, agent: str, body: RetellRequest) -> HttpResponse:
    """Runs a function for Retell. A call that fails or is refused is a 200 too, for the model to read."""
    phone_call = body.call or RetellCall.model_validate({})
    call = CallRequest(
        agent=agent,
        name=body.name,
        arguments=body.args,
        source=Run.Source.API,
        conversation=filled(phone_call.call_id),
        caller=phone_call.customer(),
        history=phone_call.history(),
    )
    return await answer_in_json(request.auth, call, most_characters=MOST_CHARACTERS)
