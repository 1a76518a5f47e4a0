"""ElevenLabs' webhook tools, whose body is the arguments and nothing around them."""

import json
from functools import partial
from typing import Annotated

from django.http import HttpResponse
from ninja import Body, Header, Router
from pydantic import RootModel

from console.api.hooks.answering import Answer, answer_in_json
from console.api.hooks.reading import Foreign, filled, history_of
from console.api.keys import AnyKey, KeyedRequest
from console.headers import as_utf8
from functions_app.actions.calls import CallRequest
from functions_app.formats.providers.voice import HISTORY_FIELD
from functions_app.integrations.phones import compact_number
from functions_app.json_types import Json, JsonObject
from functions_app.models import Run
from functions_app.runtime.heavy_work import is_small, off_loop

router = Router(auth=AnyKey(), tags=["Voice platforms"])
# ElevenLabs fails an answer of over 256 KB, and a character takes up to four bytes.
MOST_CHARACTERS = 64_000

ConversationId = Annotated[
    str, Header(alias="X-Conversation-Id", description="The variable `system__conversation_id`.")
]
Caller = Annotated[str, Header(alias="X-Caller", description="The variable `system__caller_id`.")]
Called = Annotated[str, Header(alias="X-Called", description="The variable `system__called_number`.")]
OwnNumbers = Annotated[
    str, Header(alias="X-Own-Numbers", description="With these, the caller is the end that is none of them.")
]


class Arguments(RootModel[JsonObject]):
    pass


class Transcript(Foreign):
    entries: list[JsonObject]


@router.post("/agents/{agent}/hooks/elevenlabs/{function}", response=Answer)
async def elevenlabs_hook(
    request: KeyedRequest,
    agent: str,
    function: str,
    body: Body[Arguments | None] = None,
    conversation: ConversationId = "",
    caller: Caller = "",
    called: Called = "",
    own_numbers: OwnNumbers = "",
) -> HttpResponse:
    """Runs a function for ElevenLabs. A call that fails or is refused is a 200 too, for the model to read.

    The body is the function's arguments. Among them, `system__conversation_history` is the transcript.
    """
    arguments = dict(body.root) if body else {}
    transcript = arguments.pop(HISTORY_FIELD, None)
    history = await off_loop(request.auth.tenant, partial(_history, transcript), small=is_small(transcript))
    call = CallRequest(
        agent=agent,
        name=function,
        arguments=arguments,
        source=Run.Source.API,
        conversation=filled(as_utf8(conversation)),
        caller=_customer(filled(as_utf8(caller)), filled(as_utf8(called)), own_numbers),
        history=history,
    )
    return await answer_in_json(request.auth, call, most_characters=MOST_CHARACTERS)


def _customer(caller: str | None, called: str | None, own_numbers: str) -> str | None:
    """Gives the end of the call that is not the business's own. ElevenLabs does not say who dialled.

    In doubt it gives nobody, since the business's number would make all its customers one caller.
    """
    if not own_numbers or caller is None:
        return caller
    ours = {_comparable(number) for number in own_numbers.split(",")}
    is_outbound = _comparable(caller) in ours
    is_inbound = called is None or _comparable(called) in ours
    if is_inbound == is_outbound:
        return None
    if is_outbound:
        return called
    return caller


def _comparable(number: str) -> str:
    # SIP trunks often leave the plus out, and a URL's query turns it into a space.
    return compact_number(number).removeprefix("+")


def _history(transcript: Json) -> list[dict[str, str]]:
    """Reads the transcript, as JSON text or as an object. Without a readable one, the call still runs."""
    try:
        if isinstance(transcript, str):
            transcript = json.loads(transcript)
        entries = Transcript.model_validate(transcript).entries
    except (ValueError, RecursionError):
        return []
    return history_of((entry.get("role"), entry.get("message")) for entry in entries)
