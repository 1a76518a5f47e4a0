from argparse import ArgumentParser

from django.core.management import BaseCommand, CommandError

from functions_app.actions.actors import OPERATOR
from functions_app.actions.errors import ActionError
from functions_app.actions.users import turn_off_two_factor
from functions_app.models import User


class Command(BaseCommand):
    help = "Turns off a user's two-factor, for when no platform admin can sign in to do it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **options: object) -> str:
        user = User.objects.filter(email=email.strip().lower()).first()
        if user is None:
            raise CommandError(f"{email} has no account.")
        try:
            turn_off_two_factor(OPERATOR, id=user.pk)
        except ActionError as error:
            raise CommandError(error) from None
        return f"Turned off two-factor for {user.email}."
