"""An agent and a document to try the console with. Neither needs a network."""

from functions_app.actions.actors import Actor
from functions_app.actions.agents import create_agent
from functions_app.actions.knowledge import add_document
from functions_app.queries.catalogue import find_function

PROMPT = """\
You answer questions for a small online shop. Search the knowledge base before you answer, \
and say so when it has nothing on the subject."""

DOCUMENT = """\
# Delivery

Orders leave our warehouse within two working days. Delivery is free for orders above 50 euros.

# Returns

You can return any item within 30 days. We refund the full price within a week of receiving it.

# Opening hours

Our support team answers from Monday to Friday, 9:00 to 17:00.
"""


def add_sample(actor: Actor) -> None:
    add_document(actor, title="Sample shop policies", text=DOCUMENT)
    search = find_function(actor.service, "search_knowledge_base")
    functions = [search.name] if search else []
    create_agent(actor, name="Sample assistant", prompt=PROMPT, functions=functions)
