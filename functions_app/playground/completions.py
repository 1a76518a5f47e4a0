"""Asking an OpenAI-compatible endpoint for one turn. The SDK is slow to import, so import this late."""

import asyncio
import json
from functools import partial

import httpx2
import openai
from openai.resources.chat import AsyncChat
from pydantic import BaseModel, Field, ValidationError

from functions_app.json_types import Json
from functions_app.limits import limits, size_text
from functions_app.playground.endpoint import Answer, Endpoint, ModelFailure
from functions_app.runtime.outputs import Outputs
from functions_app.runtime.values import VariableValue

ANSWER_SECONDS = 120
# The SDK reads this header back from its own request, to know that we want the raw response.
RAW_RESPONSE = "x-stainless-raw-response"
CHECK = "A platform admin can check {} under Platform, Playground model."
BAD_KEY = "The model's server did not accept the key. " + CHECK.format("it")
STATUS_CAUSES = {
    401: BAD_KEY,
    403: BAD_KEY,
    404: "The model's server does not know this URL or model. " + CHECK.format("both"),
    429: "The model's server is limiting requests, or the account's quota is used up. Try again later.",
}
CHECK_URL = CHECK.format("the URL")
NONSENSE = f"The model's server answered with something that is not a chat completion. {CHECK_URL}"


# The SDK's own types check nothing, and demand fields that compatible servers leave out.
class _Function(BaseModel):
    name: str
    arguments: Json = None


class _Call(BaseModel):
    function: _Function


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


async def ask(endpoint: Endpoint, messages: list[Json], tools: list[Json]) -> Answer:
    """Asks the model for one turn. Raises ModelFailure, which never holds the key."""
    outputs = Outputs({"model key": VariableValue(endpoint.key, secret=True)})
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            return _answer(await _request(endpoint, messages, tools), outputs)
    except TimeoutError:
        raise ModelFailure(f"The model did not answer within {ANSWER_SECONDS:g} seconds.") from None
    except openai.APIStatusError as error:
        raise ModelFailure(STATUS_CAUSES.get(error.status_code) or _refusal(error, outputs)) from None
    except (openai.APIError, httpx2.HTTPError):
        raise ModelFailure(f"The model's server cannot be reached. {CHECK_URL}") from None


async def _request(endpoint: Endpoint, messages: list[Json], tools: list[Json]) -> bytes:
    # In a thread, since making a client reads the system's certificates.
    async with await asyncio.to_thread(_client, endpoint) as client:
        response = await AsyncChat(client).completions.with_raw_response.create(
            model=endpoint.model, messages=messages, tools=tools or openai.omit
        )
        return response.content


def _client(endpoint: Endpoint) -> openai.AsyncOpenAI:
    http = httpx2.AsyncClient(event_hooks={"request": [partial(_set_headers, endpoint.key)]})
    return openai.AsyncOpenAI(
        base_url=endpoint.base_url, api_key="replaced", http_client=http, max_retries=0, timeout=None
    )


async def _set_headers(key: str, request: httpx2.Request) -> None:
    """Replaces all headers: the SDK adds those of OPENAI_* variables, which are for another host."""
    headers = {
        "Host": request.url.netloc.decode(),
        "Accept": "application/json",
        "Content-Type": "application/json",
        "Content-Length": str(len(request.content)),
        "User-Agent": "AirScript-Console",
    }
    if RAW_RESPONSE in request.headers:
        headers[RAW_RESPONSE] = request.headers[RAW_RESPONSE]
    if key:
        headers["Authorization"] = f"Bearer {key}"
    request.headers = httpx2.Headers(headers)


def _refusal(error: openai.APIStatusError, outputs: Outputs) -> str:
    if error.status_code < 400:
        return f"The model's server redirects to another address. {CHECK_URL}"
    cause = f"The model's server answered with error {error.status_code}."
    if not isinstance(error.body, dict) or not isinstance(error.body.get("message"), str):
        return cause
    explanation, _cut = outputs.start_of(error.body["message"], 500)
    return f"{cause} It said: {explanation}"


def _answer(body: bytes, outputs: Outputs) -> Answer:
    if len(body) > limits().reply_bytes:
        raise ModelFailure(f"The model's answer is over the limit of {size_text(limits().reply_bytes)}.")
    try:
        message = _Completion.model_validate_json(body).choices[0].message
    except ValidationError:
        raise ModelFailure(NONSENSE) from None
    calls = []
    for call in message.tool_calls or []:
        name = outputs.text(call.function.name)
        arguments = outputs.text(_json_text(call.function.arguments))
        calls.append((name, arguments))
    text = message.content or message.refusal or ""
    return Answer(outputs.text(text).strip(), calls)


def _json_text(arguments: Json) -> str:
    """Gives a call's arguments as JSON text, though some servers send an object or nothing at all."""
    if arguments in (None, ""):
        return "{}"
    if isinstance(arguments, str):
        return arguments
    return json.dumps(arguments, ensure_ascii=False)
