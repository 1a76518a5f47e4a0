"""Fills the service `bench` with COUNT runs of a support desk over 29 days, of about 3 KB each.

Usage: python -m benchmarks.filling_runs COUNT
"""

import json
import random
import sys
from datetime import datetime, timedelta
from uuid import uuid4

from console.startup import start_django

start_django()

from django.db import connection, transaction  # noqa: E402
from django.utils import timezone  # noqa: E402

from functions_app.actions.runs import add_runs  # noqa: E402
from functions_app.models import Run, Service  # noqa: E402
from functions_app.runtime.values import CallResult, Conversation  # noqa: E402

FUNCTIONS = ["look_up_order", "refund_order", "track_parcel", "open_ticket", "book_appointment"]
NAMES = ["Zoë Müller", "Ayşe Yılmaz", "Мария Иванова", "John Smith", "José García", "Mary Jones"]  # noqa: RUF001
OUTCOMES = ["ok"] * 47 + ["trouble", "trouble", "failed"]
BATCH = 500

chance = random.Random(1)


def new_run(service: Service, number: int, started_at: datetime) -> Run:
    order = f"A-{number:06}"
    name = chance.choice(NAMES)
    conversation = Conversation(f"call-{number // 4}", f"+1 (555) 01{number // 4 % 20_000:05}")
    arguments = {"order_id": order, "customer": name, "quantity": number % 9, "reason": "It arrived late."}
    reply = f"Order {order} for {name} left our warehouse on Monday. " + "Tell them when it will arrive. " * 5
    answer = json.dumps({"id": order, "items": [{"sku": f"S{n}", "title": "Desk lamp"} for n in range(40)]})
    trace = [{"kind": "request", "at_ms": 1, "method": "GET", "status": 200, "response_body": answer}]
    result = CallResult(str(uuid4()), arguments, reply, None, True, [], [], conversation, trace, number % 300)
    return Run(
        run_id=result.run_id,
        service=service,
        agent=f"agent-{number // 4 % 3}",
        function=chance.choice(FUNCTIONS),
        conversation=conversation.id or "",
        caller=conversation.caller or "",
        source="api",
        actor="key",
        started_at=started_at,
        duration_ms=result.duration_ms,
        outcome=chance.choice(OUTCOMES),
        arguments=arguments,
        result=result.as_json(),
        trace=trace,
    )


def main(count: int) -> None:
    service = Service.objects.get(slug="bench")
    span = timedelta(days=29)
    start = timezone.now() - span
    for first in range(0, count, BATCH):
        numbers = range(first, min(first + BATCH, count))
        with transaction.atomic():
            add_runs([new_run(service, number, start + span * number / count) for number in numbers])
    if connection.vendor == "postgresql":
        # As autovacuum would have done over those days.
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


main(int(sys.argv[1]))
