"""Fills the service `bench` to SCALE times the usual size, then prints how many queries each PATH takes.

Usage: python -m benchmarks.filling SCALE PATH...
"""

import json
import random
import sys
from datetime import timedelta
from itertools import accumulate

from benchmarks.harness import definition
from console.startup import start_django

start_django()

from django.db import connection, transaction  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402
from django.utils import timezone  # noqa: E402

from functions_app.actions.actors import Actor, service_actor  # noqa: E402
from functions_app.actions.agents import save_agent  # noqa: E402
from functions_app.actions.functions import save_function  # noqa: E402
from functions_app.actions.knowledge import add_document  # noqa: E402
from functions_app.formats.function.pair import Pair  # noqa: E402
from functions_app.models import User  # noqa: E402

FUNCTIONS, RUNS, DOCUMENTS, AGENTS = 200, 100_000, 1000, 10
CODE = 'async def run(air):\n    air.reply_to_llm("Hello")\n'
# In SQL, since a million calls would take an hour. One run in 47 fails.
ADD_RUNS = """
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %(runs)s)
    INSERT INTO functions_app_run (run_id, service_id, agent, function, conversation, caller, source, actor,
        started_at, duration_ms, outcome, error_code, arguments, result, trace, inputs)
    SELECT lower(hex(randomblob(16))), %(service)s,
        'agent-' || (n %% %(agents)s), 'function_' || (n %% %(functions)s),
        'c' || (n / 5), '', 'api', 'key', datetime(%(start)s + n * %(gap)s, 'unixepoch'), n %% 300,
        iif(n %% 47, 'ok', 'failed'), iif(n %% 47, '', 'timeout'), '{}',
        '{"ok": true, "reply": "Hello"}', '[]', '{}'
    FROM numbers
"""
ADD_TOTALS = """
    INSERT INTO functions_app_runtotal
        (service_id, agent, function, hour, outcome, calls, total_ms, slowest_ms)
    SELECT service_id, {}, {}, strftime('%Y-%m-%d %H:00:00', started_at), outcome,
        count(*), sum(duration_ms), max(duration_ms)
    FROM functions_app_run GROUP BY 1, 2, 3, 4, 5
"""


def add_functions(actor: Actor, count: int) -> None:
    names = [f"function_{n}" for n in range(count)]
    for name in names:
        save_function(actor, pair=Pair(name, CODE, definition(name)))
    for n in range(AGENTS):
        save_agent(actor, slug=f"agent-{n}", functions=names[n::AGENTS])


def add_runs(actor: Actor, count: int, functions: int) -> None:
    span = timedelta(days=29)
    times = {"start": (timezone.now() - span).timestamp(), "gap": span.total_seconds() / count}
    with connection.cursor() as cursor:
        cursor.execute(
            ADD_RUNS,
            {"runs": count, "service": actor.service.pk, "agents": AGENTS, "functions": functions, **times},
        )
        for agent in ("''", "agent"):
            for function in ("''", "function"):
                cursor.execute(ADD_TOTALS.format(agent, function))


def add_documents(actor: Actor, count: int) -> None:
    """Of five passages each. The word wN is the Nth most common, as by Zipf's law."""
    chance, ranks = random.Random(1), range(1, 20_001)
    words, weights = [f"w{rank}" for rank in ranks], list(accumulate(1 / rank for rank in ranks))
    for n in range(count):
        paragraphs = (" ".join(chance.choices(words, cum_weights=weights, k=150)) for _ in range(5))
        add_document(actor, title=f"Document {n}", text="\n\n".join(paragraphs))


def count_queries(user: User, path: str) -> int:
    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(user)
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    return len(queries)


def main(scale: int, paths: list[str]) -> None:
    user = User.objects.get()
    actor = service_actor(user, "bench")
    with transaction.atomic():
        add_functions(actor, FUNCTIONS * scale)
        add_runs(actor, RUNS * scale, FUNCTIONS * scale)
        add_documents(actor, DOCUMENTS * scale)
    print(json.dumps({path: count_queries(user, path) for path in paths}))


main(int(sys.argv[1]), sys.argv[2:])
