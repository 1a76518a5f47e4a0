"""The scripted model of model_server.py, also for clients that stream or that use OpenAI's Responses API.

server = in_every_dialect(scripted_model(web_server(), turns))
"""

import json
from dataclasses import replace

from tests.support.servers import Reply

CHAT = "/v1/chat/completions"


def in_every_dialect(server):
    complete = server.routes[CHAT]

    def chat(request):
        reply = complete(request)
        if reply.status != 200 or not request.json().get("stream"):
            return reply
        return _streamed(reply.body)

    def responses(request):
        reply = complete(replace(request, body=json.dumps(_as_chat(request.json())).encode()))
        if reply.status != 200:
            return reply
        return _as_response(reply.body, number=len(server.requests))

    server.route(CHAT, chat)
    server.route("/v1/responses", responses)
    return server


def _streamed(completion):
    [choice] = completion["choices"]
    delta = choice["message"]
    for index, call in enumerate(delta.get("tool_calls", [])):
        call["index"] = index
    parts = [{"delta": delta, "finish_reason": None}, {"delta": {}, "finish_reason": choice["finish_reason"]}]
    chunks = [
        {**completion, "object": "chat.completion.chunk", "choices": [{"index": 0, **part}]} for part in parts
    ]
    events = "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])
    return Reply(events, headers={"Content-Type": "text/event-stream"})


def _as_chat(body):
    messages = [{"role": "system", "content": body["instructions"]}, *map(_as_message, body["input"])]
    chat = {"model": body["model"], "messages": messages}
    # This API takes an empty list of tools.
    if body.get("tools"):
        chat["tools"] = [{"type": tool["type"], "function": tool} for tool in body["tools"]]
    return chat


def _as_message(item):
    if item.get("type") == "function_call":
        call = {"id": item["call_id"], "type": "function", "function": item}
        return {"role": "assistant", "tool_calls": [call]}
    if item.get("type") == "function_call_output":
        return {"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]}
    return {"role": item["role"], "content": item["content"]}


def _as_response(completion, number):
    message = completion["choices"][0]["message"]
    output = [
        {"type": "function_call", "id": f"fc_{call['id']}", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls", [])
    ]
    if message["content"]:
        content = [{"type": "output_text", "text": message["content"], "annotations": []}]
        output.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "model": completion["model"],
        "output": [{**item, "status": "completed"} for item in output],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }
