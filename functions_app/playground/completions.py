"""Asking an OpenAI-compatible endpoint for one turn. The SDK is slow to import, so import this late."""

import asyncio
from functools import partial

import httpx2
import openai
from openai.resources.chat import AsyncChat

from functions_app.json_types import Json, JsonObject
from functions_app.outbound.proxies import UnusableProxy, client_for, is_loopback
from functions_app.playground.answers import read_answer, reason_in, refusal
from functions_app.playground.endpoint import CHECK_URL, Answer, Endpoint, ModelFailure
from functions_app.playground.extras import mended
from functions_app.runtime.outputs import Outputs
from functions_app.runtime.values import VariableValue

ANSWER_SECONDS = 120
# The SDK reads this header back from its own request, to know that we want the raw response.
RAW_RESPONSE = "x-stainless-raw-response"
# Servers refuse these in a request without tools.
ONLY_WITH_TOOLS = ("tool_choice", "parallel_tool_calls")


async def ask(endpoint: Endpoint, messages: list[Json], tools: list[Json]) -> Answer:
    """Asks the model for one turn. Raises ModelFailure, which never holds the key."""
    try:
        # In a thread, since making a client reads the system's certificates.
        async with asyncio.timeout(ANSWER_SECONDS), await asyncio.to_thread(_client, endpoint) as client:
            return await _answer(client, endpoint, messages, tools)
    except TimeoutError:
        raise ModelFailure(f"The model did not answer within {ANSWER_SECONDS:g} seconds.") from None
    except (openai.APIError, httpx2.HTTPError) as error:
        raise ModelFailure(_why_unreachable(error)) from None


async def _answer(
    client: openai.AsyncOpenAI, endpoint: Endpoint, messages: list[Json], tools: list[Json]
) -> Answer:
    """Sends the request, and sends it again as long as a refusal says what else to fill in."""
    secrets = endpoint.secrets()
    outputs = Outputs({name: VariableValue(value, secret=True) for name, value in secrets.items()})
    extra_body = _extra_body(endpoint, tools)
    while True:
        try:
            response = await AsyncChat(client).completions.with_raw_response.create(
                model=endpoint.model, messages=messages, tools=tools or openai.omit, extra_body=extra_body
            )
        except openai.APIStatusError as error:
            reason = reason_in(error.response.content)
            refused, messages = messages, mended(messages, reason)
            if messages == refused:
                raise refusal(error.status_code, reason, outputs) from None
        else:
            return read_answer(response.content, outputs)


def _extra_body(endpoint: Endpoint, tools: list[Json]) -> JsonObject:
    if tools:
        return endpoint.extra_fields
    return {name: value for name, value in endpoint.extra_fields.items() if name not in ONLY_WITH_TOOLS}


def _why_unreachable(error: Exception) -> str:
    if "CERTIFICATE_VERIFY_FAILED" in str(error.__cause__):
        return (
            "The certificate of the model's server is not trusted. "
            "If it is from a private authority, the console needs that in SSL_CERT_FILE."
        )
    return f"The model's server cannot be reached. {CHECK_URL}"


def _client(endpoint: Endpoint) -> openai.AsyncOpenAI:
    try:
        http = _http_client(endpoint.base_url)
    except OSError:
        raise ModelFailure("The console cannot read the certificates that SSL_CERT_FILE names.") from None
    except UnusableProxy as error:
        raise ModelFailure(f"The console cannot use its proxy. {error}") from None
    http.event_hooks = {"request": [partial(_set_headers, endpoint.key)]}
    return openai.AsyncOpenAI(
        base_url=endpoint.base_url, api_key="replaced", http_client=http, max_retries=0, timeout=None
    )


def _http_client(url: str) -> httpx2.AsyncClient:
    if is_loopback(url):
        # A proxy's loopback is not ours. With a transport of its own, the client reads no proxy variable.
        return httpx2.AsyncClient(transport=httpx2.AsyncHTTPTransport())
    return client_for(url, httpx2.AsyncClient, httpx2.AsyncHTTPTransport)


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
