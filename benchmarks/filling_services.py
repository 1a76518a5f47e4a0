"""Adds COUNT services and a trial on two of them, then prints the queries and CPU time of each PATH.

Each service has three agents, and its own function, copy of a library, functions.yaml and 1,000 runs.

Usage: python -m benchmarks.filling_services COUNT PATH...
"""

import json
import sys
import time
from copy import copy
from datetime import timedelta
from statistics import median
from typing import Any

from benchmarks.harness import definition
from console.startup import start_django

start_django()

from django.db import connection, reset_queries, transaction  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402
from django.utils import timezone  # noqa: E402

from functions_app.actions.actors import Actor, platform_actor, service_actor  # noqa: E402
from functions_app.actions.agents import save_agent  # noqa: E402
from functions_app.actions.functions import save_function  # noqa: E402
from functions_app.actions.services import create_service  # noqa: E402
from functions_app.formats.function.pair import Pair  # noqa: E402
from functions_app.models import Revision, Service, User  # noqa: E402
from functions_app.queries import heads, readers  # noqa: E402

RUNS = 1000
DAY = timedelta(days=1)
CODE = "from lib.crm import address\n\nasync def run(air):\n    air.reply_to_llm({!r} + address(air))\n"
LIBRARY = "def address(air):\n    return air.get_config({!r})\n"
# Nothing calls it.
YAML = """\
- name: look_up
  description: Looks a customer up.
  args: []
  execution:
    {type: custom, url: "https://crm.example.com/", method: GET, headers: {}, timeout: 5000,
     auth: {variable: crm_key}}
"""
# In SQL, since so many calls would take an hour. One run in 47 fails. The first two services run the trial.
ADD_RUNS = """
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %(runs)s)
    INSERT INTO functions_app_run (run_id, service_id, revision_id, agent, function, conversation, caller,
        source, actor, started_at, duration_ms, outcome, error_code, arguments, result, trace, inputs)
    SELECT lower(hex(randomblob(16))), service.id, iif(service.id <= %(last_tried)s, %(trial)s, %(released)s),
        'desk', 'greet', '', '', 'api', 'key', datetime(%(start)s + n * %(gap)s, 'unixepoch'), n %% 300,
        iif(n %% 47, 'ok', 'failed'), '', '{}', '{"ok": true, "reply": "Hello"}', '[]', '{}'
    FROM numbers CROSS JOIN functions_app_service AS service WHERE service.slug != 'bench'
"""
ADD_TOTALS = """
    WITH hours AS (
        SELECT service_id, strftime('%Y-%m-%d %H:00:00', started_at), outcome,
            count(*), sum(duration_ms), max(duration_ms)
        FROM functions_app_run GROUP BY 1, 2, 3
    )
    INSERT INTO functions_app_runtotal
        (agent, function, service_id, hour, outcome, calls, total_ms, slowest_ms)
    SELECT * FROM (VALUES (''), ('desk')), (VALUES (''), ('greet')), hours
"""


def importer(name: str, word: str) -> Pair:
    return Pair(name, CODE.format(word), definition(name))


def set_up(actor: Actor) -> None:
    save_function(actor, pair=Pair("lib.crm", LIBRARY.format("own_url")))
    save_function(actor, pair=importer("own", "Hello"))
    save_agent(actor, slug="desk", functions=["greet", "own"], functions_yaml=YAML)
    for agent in ("sales", "night"):
        save_agent(actor, slug=agent, functions=["greet"])


def copy_row(row: Any, **changes: object) -> Any:
    new = copy(row)
    new.pk, new._state.adding = None, True
    for name, value in changes.items():
        setattr(new, name, value)
    new.save()
    return new


def copy_rows(original: Service, number: int) -> Service:
    """Copies a service without the actions' checks. Its code differs, so that no scan of it is shared."""
    service = Service.objects.create(name=f"Service {number}", slug=f"service-{number}")
    for function in original.functions.all():
        new = copy_row(function, service=service)
        new.head = copy_row(function.head, function=new, code=f"{function.current.code}# {number}\n")
        new.save()
    for agent in original.agents.all():
        new = copy_row(agent, service=service)
        for row in [*agent.attachments.all(), *agent.variables.all()]:
            copy_row(row, agent=new)
        if agent.yaml:
            new.yaml = copy_row(agent.yaml, agent=new)
            new.save()
    return service


def try_for_a_day(platform: Actor, services: list[Service]) -> None:
    function = save_function(platform, pair=importer("greet", "Hi"), trial=[each.slug for each in services])
    start = timezone.now() - DAY
    Revision.objects.filter(pk=function.newest.pk).update(created_at=start)
    times = {"runs": RUNS, "start": start.timestamp(), "gap": DAY.total_seconds() / RUNS}
    revisions = {"trial": function.newest.pk, "released": function.head_id, "last_tried": services[-1].pk}
    with connection.cursor() as cursor:
        cursor.execute(ADD_RUNS, {**times, **revisions})
        cursor.execute(ADD_TOTALS)


def cpu_ms(client: Client, path: str) -> int:
    started = time.process_time()
    assert client.get(path).status_code == 200
    return round(1000 * (time.process_time() - started))


def cost_of(user: User, path: str) -> dict[str, float]:
    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(user)
    client.get("/accounts/")
    heads.scanned_uses_of.cache_clear()
    readers._parsed.cache_clear()
    reset_queries()
    with CaptureQueriesContext(connection) as queries:
        cold = cpu_ms(client, path)
    return {"queries": len(queries), "cold": cold, "warm": median(cpu_ms(client, path) for _ in range(3))}


def main(count: int, paths: list[str]) -> None:
    user = User.objects.get()
    platform = platform_actor(user)
    save_function(platform, pair=Pair("lib.crm", LIBRARY.format("url")))
    save_function(platform, pair=importer("greet", "Hello"))
    first = create_service(platform, name="First")
    set_up(service_actor(user, first.slug))
    with transaction.atomic():
        others = [copy_rows(first, number) for number in range(1, count)]
    try_for_a_day(platform, [first, others[0]])
    print(json.dumps({path: cost_of(user, path) for path in paths}))


main(int(sys.argv[1]), sys.argv[2:])
