"""Adds COUNT services and a trial on two of them, then prints how many queries each PATH takes when cold.

Each service has three agents, and its own function, copy of a library, functions.yaml and 1,000 runs.

Usage: python -m benchmarks.filling_services COUNT PATH...
"""

import json
import sys
from datetime import timedelta
from uuid import uuid4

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
from functions_app.actions.runs import add_runs  # noqa: E402
from functions_app.actions.services import create_service  # noqa: E402
from functions_app.formats.function.pair import Pair  # noqa: E402
from functions_app.models import Function, Revision, Run, Service, User  # noqa: E402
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
    {{type: custom, url: "https://crm.example.com/{}", method: GET, headers: {{}}, timeout: 5000,
     auth: {{variable: crm_key}}}}
"""


def importer(name: str, word: str) -> Pair:
    return Pair(name, CODE.format(word), definition(name))


def set_up(actor: Actor) -> None:
    slug = actor.service.slug
    save_function(actor, pair=Pair("lib.crm", LIBRARY.format(f"url_{actor.service.pk}")))
    save_function(actor, pair=importer("own", slug))
    save_agent(actor, slug="desk", functions=["greet", "own"], functions_yaml=YAML.format(slug))
    for agent in ("sales", "night"):
        save_agent(actor, slug=agent, functions=["greet"])


def log_a_day(service: Service, revision: Revision) -> None:
    """Logs runs of the global, of which one in 47 fails."""
    now = timezone.now()
    runs = []
    for number in range(RUNS):
        run = Run(run_id=uuid4(), service=service, agent="desk", function="greet", revision=revision)
        run.source, run.result, run.trace = "api", {"ok": True, "reply": "Hello"}, []
        run.started_at, run.duration_ms = now - DAY * number / RUNS, number % 300
        if number % 47 == 0:
            run.outcome = "failed"
        runs.append(run)
    add_runs(runs)


def start_trial(platform: Actor, services: list[Service]) -> Function:
    function = save_function(platform, pair=importer("greet", "Hi"), trial=[each.slug for each in services])
    Revision.objects.filter(pk=function.newest.pk).update(created_at=timezone.now() - DAY)
    return function


def cold_queries(user: User, path: str) -> int:
    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(user)
    heads.scanned_uses_of.cache_clear()
    readers._parsed.cache_clear()
    reset_queries()
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    return len(queries)


def main(count: int, paths: list[str]) -> None:
    user = User.objects.get()
    platform = platform_actor(user)
    save_function(platform, pair=Pair("lib.crm", LIBRARY.format("url")))
    save_function(platform, pair=importer("greet", "Hello"))
    with transaction.atomic():
        services = [create_service(platform, name=f"Service {number}") for number in range(count)]
        for service in services:
            set_up(service_actor(user, service.slug))
    function = start_trial(platform, services[:2])
    with transaction.atomic():
        for service in services[:2]:
            log_a_day(service, function.newest)
        for service in services[2:]:
            log_a_day(service, function.current)
    print(json.dumps({path: cold_queries(user, path) for path in paths}))


main(int(sys.argv[1]), sys.argv[2:])
