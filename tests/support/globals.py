"""A global that the agents of several services call."""

from functions_app.actions.actors import OPERATOR, platform_actor, service_actor
from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.actions.keys import create_key
from functions_app.actions.services import create_service
from tests.support.api_agent import CALLS
from tests.support.cast import make_pair

GREETING = 'air.reply_to_llm("Hello " + air.args["who"])'
GREET = make_pair(body=GREETING, who="string")
# Fails for a name without a space.
BY_SURNAME = 'air.reply_to_llm("Hello " + air.args["who"].split(" ")[1])'


def greet_with(body):
    return make_pair(body=body, who="string")


def share_greet(cast, served, **callers):
    """Saves the global `greet`. Each keyword is a service's slug, and whom its agent then greets."""
    save_function(platform_actor(cast.owner.user), pair=GREET)
    for slug, names in callers.items():
        actor = service_actor(cast.owner.user, slug)
        save_agent(actor, slug="desk", name="Desk", functions=["greet"])
        key = create_key(actor, name="caller", scope="call")
        for who in names:
            answer = served.api("POST", CALLS, key=key, json={"name": "greet", "arguments": {"who": who}})
            assert answer.json()["ok"], answer.text


def add_clinics(count):
    for number in range(1, count + 1):
        create_service(OPERATOR, name=f"Clinic {number:02}")
