from argparse import ArgumentParser

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from console.startup import require_data
from functions_app.actions.actors import OPERATOR
from functions_app.actions.search_by_meaning import turn_off, turn_on
from functions_app.embedding import ModelError, load_model
from functions_app.queries.search.meaning_state import status


class Command(BaseCommand):
    help = "Turns search by meaning on or off for every service, or says how it stands."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("wanted", choices=["on", "off", "status"], nargs="?", default="status")

    def handle(self, *, wanted: str, **options: object) -> str:
        require_data()
        if wanted == "on":
            return self._turn_on()
        if wanted == "off":
            turn_off(OPERATOR)
        return _how_it_stands()

    def _turn_on(self) -> str:
        """Tries the model first, so that one that cannot work changes nothing."""
        self.stdout.write(f"Getting {settings.EMBEDDING_MODEL} ready.")
        self.stdout.flush()
        try:
            load_model(settings.EMBEDDING_MODEL, settings.MODELS_DIR)
        except ModelError as error:
            raise CommandError(error) from None
        turn_on(OPERATOR)
        return "Search by meaning is on, and its model is ready. Passages are embedded in the background."


def _how_it_stands() -> str:
    now = status()
    if now.state == "off":
        return "Search by meaning is off."
    if now.state == "failed":
        raise CommandError(f"Search by meaning is on, but has failed. {now.error}")
    if now.state == "loading":
        return "Search by meaning is on. No server has loaded the model yet."
    return (
        f"Search by meaning is on, with {now.model}. Passages embedded: {now.embedded:,} of {now.passages:,}."
    )
