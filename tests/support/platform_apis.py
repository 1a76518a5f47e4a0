"""The routes by which Vapi, Retell and ElevenLabs keep tools, on loopback.

The methods, paths, sign-in headers and answers are those of each one's Python SDK. Each server starts with a
tool of someone else's, and has its tools in `tools`.
"""

from tests.support.servers import Reply
from tests.support.voice_platforms import OWN_NUMBER

KEY = "the-platform's-key"
LLM = "llm_1"


def _serve(server, header, value, answer):
    def signed_in(request):
        if request.headers[header] != value:
            return Reply({"message": "Invalid key."}, 401)
        body = answer(request, f"{request.method} {request.path}")
        return Reply({"message": "Not found."}, 404) if body is None else body

    server.route("*", signed_in)
    return server


def _create_or_update(server, request, route, path):
    if route == f"POST {path}":
        server.tools.append({"id": f"tool_{len(server.tools)}", **request.json()})
        return server.tools[-1]
    for tool in server.tools:
        if route == f"PATCH {path}/{tool['id']}":
            tool.update(request.json())
            return tool
    return None


def vapi(server):
    theirs = {"type": "function", "function": {"name": "save_name"}}
    server.tools = [{"id": "tool_0", **theirs}]

    def answer(request, route):
        if route == "GET /tool":
            return server.tools
        return _create_or_update(server, request, route, "/tool")

    return _serve(server, "Authorization", f"Bearer {KEY}", answer)


def retell(server):
    server.tools = [{"type": "end_call", "name": "end_call"}]

    def answer(request, route):
        if route == f"PATCH /update-retell-llm/{LLM}":
            server.tools = request.json()["general_tools"]
        elif route != f"GET /get-retell-llm/{LLM}":
            return None
        return {"llm_id": LLM, "last_modification_timestamp": 0, "general_tools": server.tools}

    return _serve(server, "Authorization", f"Bearer {KEY}", answer)


def elevenlabs(server):
    theirs = {"type": "client", "name": "save_name", "description": "Fills in a form."}
    server.tools = [{"id": "tool_0", "tool_config": theirs}]

    def answer(request, route):
        if route == "GET /v1/convai/phone-numbers":
            return [
                {"provider": "twilio", "phone_number": OWN_NUMBER, "label": "Shop", "phone_number_id": "p1"}
            ]
        if route == "GET /v1/convai/tools":
            start = request.query.get("search", "")
            found = [tool for tool in server.tools if tool["tool_config"]["name"].startswith(start)]
            return {"tools": found, "has_more": False}
        return _create_or_update(server, request, route, "/v1/convai/tools")

    return _serve(server, "xi-api-key", KEY, answer)
