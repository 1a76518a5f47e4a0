"""Adds each question set's entries to a service of its own, or asks its questions there.

Asking prints a line of JSON for each set: its name, how many questions it has, and for how many of them the
right entry came first, and among the first five. `stray` asks each set questions of the next one instead, and
prints both names, how many it asked, and how many found anything.

Usage: python -m benchmarks.asking add|ask|stray FOLDER [SET...]
"""

import json
import sys
from pathlib import Path

from benchmarks.question_sets import QuestionSet, question_sets
from console.startup import start_django

start_django()

from functions_app.actions.actors import platform_actor, service_actor  # noqa: E402
from functions_app.actions.embedding import keep_up  # noqa: E402
from functions_app.actions.knowledge import NewDocument, add_documents  # noqa: E402
from functions_app.actions.services import create_service  # noqa: E402
from functions_app.models import Service, User  # noqa: E402
from functions_app.queries.search import search  # noqa: E402

# A result's link tells which entry it is from. Unlike a title, it is not searched.
LINK = "https://example.com/{}"
MOST_STRAYS = 200


def add(chosen: QuestionSet) -> None:
    user = User.objects.get()
    create_service(platform_actor(user), name=chosen.name, slug=chosen.name)
    documents = [NewDocument("Entry", text, LINK.format(n)) for n, text in enumerate(chosen.entries)]
    add_documents(service_actor(user, chosen.name), documents)


def ask(chosen: QuestionSet) -> None:
    service = Service.objects.get(slug=chosen.name)
    first = in_five = 0
    for question, position in chosen.questions:
        links = [result["url"] for result in search(service.pk, question, limit=5)]
        first += LINK.format(position) in links[:1]
        in_five += LINK.format(position) in links
    print(json.dumps([chosen.name, len(chosen.questions), first, in_five]), flush=True)


def stray(chosen: QuestionSet, other: QuestionSet) -> None:
    service = Service.objects.get(slug=chosen.name)
    spread = other.questions[:: max(1, len(other.questions) // MOST_STRAYS)][:MOST_STRAYS]
    finding = sum(bool(search(service.pk, question)) for question, _ in spread)
    print(json.dumps([chosen.name, other.name, len(spread), finding]), flush=True)


def main(step: str, folder: str, *names: str) -> None:
    # Loads the model, as a server would, if search by meaning is on.
    keep_up()
    sets = [chosen for chosen in question_sets(Path(folder)) if chosen.name in names or not names]
    for position, chosen in enumerate(sets):
        if step == "stray":
            stray(chosen, sets[(position + 1) % len(sets)])
        else:
            {"add": add, "ask": ask}[step](chosen)


main(*sys.argv[1:])
