"""The pair that a new function starts as."""

import json

from functions_app.formats.function.pair import Pair

STARTER_CODE = """\
async def run(air):
    # air.args holds the arguments that the .function file declares.
    topic = air.args["topic"]
    air.reply_to_llm(f"Nothing is known about {topic} yet.")
"""


def starter_pair(name: str, description: str) -> Pair:
    """Makes a small working function, with one argument, for its author to rewrite."""
    definition = {
        "type": "function",
        "name": name,
        "description": description,
        "parameters": {
            "type": "object",
            "properties": {"topic": {"type": "string", "description": "What the user asked about."}},
            "required": ["topic"],
            "additionalProperties": False,
        },
        "strict": True,
    }
    return Pair(name, STARTER_CODE, json.dumps(definition, indent=2, ensure_ascii=False) + "\n")
