"""An agent with connections to providers, and the functions.yaml entries that use them."""

import json

from functions_app.actions.agents import save_agent
from functions_app.actions.connections import save_connection
from functions_app.integrations import ACTIONS

CALLER = "+14155550100"


def entry(name, arguments, **execution):
    args = [{"name": each, "type": "string", "description": each} for each in arguments]
    return {"name": name, "description": name, "args": args, "execution": {"type": "builtin", **execution}}


def action_entry(action_id, **execution):
    name, arguments = action_id.partition(".")[2], ACTIONS[action_id].arguments
    return entry(name, arguments, operation="integration", actionId=action_id, **execution)


class Desk:
    """An agent that is set up through the actions and called through the API."""

    def __init__(self, cast, served):
        self.actor, self.api = cast.admin.actor, served.api
        save_agent(self.actor, slug="desk", name="Desk")

    def connect(self, provider, id=None, **changes):
        values = provider.values(**changes)
        return save_connection(self.actor, agent="desk", provider=provider.id, values=values, id=id)

    def declare(self, *entries):
        save_agent(self.actor, slug="desk", functions_yaml=json.dumps(entries, indent=2))

    def call(self, name, caller=CALLER, **arguments):
        """Arguments that are left out are sent empty."""
        blanks = dict.fromkeys(ACTIONS[id].arguments, "") if (id := f"calcom.{name}") in ACTIONS else {}
        body = {"name": name, "arguments": blanks | arguments, "conversation": f"c{caller or ''}"}
        response = self.api("POST", "/agents/desk/calls", json=body | ({"caller": caller} if caller else {}))
        assert response.status_code == 200, response.text
        return response.json()

    def reply(self, name, **arguments):
        result = self.call(name, **arguments)
        assert result["ok"], result["error"]
        return result["reply"]

    def failure(self, name, **arguments):
        result = self.call(name, **arguments)
        assert not result["ok"], result["reply"]
        return f"{result['error']['code']}: {result['reply']}"
