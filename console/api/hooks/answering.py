"""Makes a platform's call, and words for its model whatever the platform will not do by itself."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from django.http import HttpResponse
from pydantic import BaseModel, Field

from functions_app.actions.actors import Actor
from functions_app.actions.calls import CallRequest, call_function
from functions_app.actions.errors import Conflict, Invalid, Unavailable
from functions_app.actions.hand_overs import HandOver, transfer_number
from functions_app.runtime.effects import ignore_message
from functions_app.runtime.values import CallResult, Message

DONE = "Done."
LEFT_OUT = "\n[A part is left out here, because the reply is too long.]\n"
UNSAID = {
    "message": "Say this to the user, who has not heard it",
    "interim": "A holding message that the user has not heard, to pass on only if it still matters",
}


class Answer(BaseModel):
    ok: bool
    reply: str = Field(description="For the model, also when the call failed.")
    transfer_to: str | None = Field(
        default=None, description="Only for a transfer: the number to transfer to."
    )
    run_id: str | None = Field(default=None, description="Left out if the call was refused before it ran.")


async def call_for_platform(
    actor: Actor, request: CallRequest, deliver: Callable[[Message], None] = ignore_message
) -> Answer:
    """Makes the call. A refusal becomes a reply, since platforms keep an error's text from their models.

    A key or an agent that is wrong stays an error: only whoever set the platform up can mend that.
    """
    try:
        # A platform is given its tools once, so it has those of every step.
        result = await call_function(actor, replace(request, all_steps=True), deliver=deliver)
    except (Conflict, Invalid, Unavailable) as refusal:
        return Answer(ok=False, reply=f"The function was not run. {refusal}")
    return Answer(
        ok=result["ok"],
        reply=result["reply"] or DONE,
        transfer_to=transfer_number(result["events"]),
        run_id=result["run_id"],
    )


async def answer_in_json(actor: Actor, request: CallRequest, *, most_characters: int) -> HttpResponse:
    """Makes the call for a platform that shows its model the whole answer, and takes no orders from us."""
    answer = await call_for_platform(actor, replace(request, hand_over=_leave_to_model))
    body = _as_json(answer)
    kept = min(len(answer.reply), most_characters)
    # Escapes make the body longer than its reply, by an amount that only trying tells.
    while len(body) > most_characters:
        kept = kept * 19 // 20
        shorter = _without_middle(answer.reply, kept)
        body = _as_json(answer.model_copy(update={"reply": shorter}))
    return HttpResponse(body, content_type="application/json")


def _as_json(answer: Answer) -> str:
    fields = answer.model_dump(exclude_none=True)
    # The model reads this text, so letters stay letters.
    return json.dumps(fields, ensure_ascii=False)


def _without_middle(reply: str, kept: int) -> str:
    """Shortens a reply, and spares its end, which tells the model what to do next."""
    return reply[: kept // 2] + LEFT_OUT + reply[-kept // 2 :]


async def _leave_to_model(result: CallResult) -> HandOver:
    return HandOver(advice=advice_for(result.messages))


def advice_for(unsaid: Sequence[Message]) -> str:
    """Tells the model what is left for it to say."""
    return "\n".join(f"{UNSAID[message.kind]}: {message.text}" for message in unsaid if message.text)
