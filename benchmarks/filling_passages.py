"""Fills the service `bench` with COUNT passages, and gives each a vector as if from the default model.

The vectors are random, since embedding so many would take an hour. A search does the same work with any.

Usage: python -m benchmarks.filling_passages COUNT
"""

import random
import sys
from itertools import accumulate

from console.startup import start_django

start_django()

from django.conf import settings  # noqa: E402

from functions_app.actions.actors import Actor, service_actor  # noqa: E402
from functions_app.actions.knowledge import add_document  # noqa: E402
from functions_app.embedding import load_model  # noqa: E402
from functions_app.models import Passage, PassageVector, User  # noqa: E402

IN_A_DOCUMENT = 500
# By Zipf's law, the Nth word is in about 14/N of the passages. These take the place of made-up ones.
COMMON_WORDS = {50: "order", 70: "account", 100: "delivery", 150: "change", 200: "address", 300: "long"}
RARE_WORDS = {2000: "parcel", 3000: "warranty", 5000: "kettle", 19_000: "ZX-4471"}


def add_passages(actor: Actor, count: int) -> None:
    chance, ranks = random.Random(1), range(1, 20_001)
    real = COMMON_WORDS | RARE_WORDS
    words = [real.get(rank, f"w{rank}") for rank in ranks]
    weights = list(accumulate(1 / rank for rank in ranks))

    def text_of(length: int) -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=length))

    for number in range(count // IN_A_DOCUMENT):
        sections = (f"# {text_of(5)}\n{text_of(140)}\n" for _ in range(IN_A_DOCUMENT))
        add_document(actor, title=f"Document {number}", text="".join(sections))


def add_vectors(actor: Actor) -> None:
    model = load_model(settings.EMBEDDING_MODEL, settings.MODELS_DIR)
    size = 2 * len(model.passage("Any text"))
    # Signed bytes from -11 to 11, which are about as large as a real vector's.
    small = bytes((byte % 23 - 11) % 256 for byte in range(256))
    rows = [
        PassageVector(
            passage_id=id,
            service=actor.service,
            fingerprint=model.fingerprint,
            numbers=random.randbytes(size).translate(small),
        )
        for id in Passage.objects.values_list("pk", flat=True)
    ]
    PassageVector.objects.bulk_create(rows, batch_size=200)


def main(count: int) -> None:
    actor = service_actor(User.objects.get(), "bench")
    add_passages(actor, count)
    add_vectors(actor)


main(int(sys.argv[1]))
