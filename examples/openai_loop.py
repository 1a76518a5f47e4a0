"""Chat with a model that calls an agent's functions. Each line of input is one message from the user.

pip install openai httpx2
export AIRSCRIPT_URL=http://127.0.0.1:8000 AIRSCRIPT_API_KEY=... OPENAI_API_KEY=...
python openai_loop.py AGENT MODEL [--caller +12025550123]

Each run is a new conversation. It lasts until the input does, or until a function ends the call.
"""

import argparse
import os
import sys
import uuid
from typing import Any

import httpx2
from openai import OpenAI, omit

MOST_TURNS = 10


class Chat:
    def __init__(self, agent: str, model: str, caller: str) -> None:
        self.console = httpx2.Client(
            base_url=f"{os.environ['AIRSCRIPT_URL'].rstrip('/')}/api/v1/agents/{agent}",
            headers={"Authorization": f"Bearer {os.environ['AIRSCRIPT_API_KEY']}"},
            timeout=60,
        )
        self.openai, self.model = OpenAI(), model
        self.who = {"conversation": str(uuid.uuid4()), "caller": caller}
        self.ended = False
        self.messages: list[Any] = []

    def answer(self, text: str) -> None:
        self.messages.append({"role": "user", "content": text})
        for _ in range(MOST_TURNS):
            # Every call needs its answer, so all of them run before any() looks.
            results = [self.run(call) for call in self.ask_model()]
            if not any(result["reply"] or result["loop_back"] for result in results):
                return
        print(f"Stopped after {MOST_TURNS} turns.", file=sys.stderr)

    def ask_model(self) -> list[Any]:
        # Fetched for each turn, since a save in the console changes tools and instructions at once.
        query = {"format": "openai-chat", **self.who}
        offer = self.console.get("/tools", params=query).raise_for_status().json()
        completion = self.openai.chat.completions.create(
            model=self.model,
            messages=[{"role": "system", "content": offer["instructions"]}, *self.messages],
            tools=offer["tools"] or omit,
        )
        message = completion.choices[0].message
        self.messages.append(message.to_dict())
        if message.content:
            print(message.content)
        return message.tool_calls or []

    def run(self, call: Any) -> Any:
        body = {
            "name": call.function.name,
            "arguments": call.function.arguments,
            **self.who,
            "history": [
                {"role": each["role"], "content": each["content"]}
                for each in self.messages
                if each["role"] != "tool" and each.get("content")
            ],
        }
        result = self.console.post("/calls", json=body).raise_for_status().json()
        for message in result["messages"]:
            print(message["text"])
        for event in result["events"]:
            if event["type"] == "transfer":
                print(f"(A phone agent would now transfer the call to {event['to']}.)")
        self.ended = result["conversation"]["ended"]
        self.messages.append({"role": "tool", "tool_call_id": call.id, "content": result["reply"]})
        return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Chat with a model that calls an agent's functions.")
    parser.add_argument("agent")
    parser.add_argument("model")
    parser.add_argument("--caller", default="+12025550123", help="made up, unless you give one")
    chat = Chat(**vars(parser.parse_args()))
    for line in filter(None, map(str.strip, sys.stdin)):
        chat.answer(line)
        if chat.ended:
            break
