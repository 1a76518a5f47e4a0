"""Locking the tables that calls write to, while a service is deleted."""

from django.db import connection

from functions_app.models import Conversation, Retry, Run, RunTotal
from functions_app.models.store import StoreTotal

# In the order in which a call writes to them, so that neither waits for what the other holds.
WRITTEN_BY_CALLS = ", ".join(
    model._meta.db_table for model in (Conversation, Retry, Run, RunTotal, StoreTotal)
)


def hold_back_calls() -> None:
    """Keeps calls from writing until the transaction ends, which SQLite does by itself.

    A row that a call added meanwhile would make the deletion fail.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {WRITTEN_BY_CALLS} IN EXCLUSIVE MODE")
