"""Adds each question set's entries to a service of its own, or asks its questions there.

Asking prints a line of JSON for each set: its name, how many questions it has, and for how many of them the
right entry came first, and among the first five.

Usage: python -m benchmarks.asking add|ask FOLDER [SET...]
"""

import json
import sys
from pathlib import Path

from benchmarks.question_sets import QuestionSet, question_sets
from console.startup import start_django

start_django()

from functions_app.actions.actors import platform_actor, service_actor  # noqa: E402
from functions_app.actions.knowledge import NewDocument, add_documents  # noqa: E402
from functions_app.actions.services import create_service  # noqa: E402
from functions_app.models import Service, User  # noqa: E402
from functions_app.queries.search import search  # noqa: E402

# A result's link tells which entry it is from. Unlike a title, it is not searched.
LINK = "https://example.com/{}"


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


def main(step: str, folder: str, *names: str) -> None:
    for chosen in question_sets(Path(folder)):
        if chosen.name in names or not names:
            {"add": add, "ask": ask}[step](chosen)


main(*sys.argv[1:])
