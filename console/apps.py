from django.apps import AppConfig
from django.db.models import Field

from console.lookups import ContainsInAnyCase


class ConsoleConfig(AppConfig):
    name = "console"

    def ready(self) -> None:
        Field.register_lookup(ContainsInAnyCase)
