"""Services that are set up in bulk, their runs, and reading what the platform's pages say of them."""

from datetime import timedelta
from uuid import uuid4

from bs4 import BeautifulSoup
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from functions_app.actions.actors import service_actor
from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.actions.runs import add_runs
from functions_app.actions.services import create_service
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.formats.service.agent import StepSpec
from functions_app.models import Agent, Run, SignIn, Variable
from functions_app.oauth.changes import SignInChange
from functions_app.oauth.settings import CLIENT_CREDENTIALS, SignInSettings
from functions_app.queries import heads, readers
from tests.support.libraries import importer, reading_library
from tests.support.yaml_entries import signed_in

# No test calls it.
CRM = "crm.example.com"


def set_value(actor, name, value="x", *, agent=None, **more):
    owner = agent and Agent.objects.get(service=actor.scope, slug=agent)
    change_variables(actor, agent=owner, changes=[VariableChange(name, value, **more)])


def refused_sign_in(actor, name, *, agent=None):
    """A sign-in as a renewal leaves it once its provider has said no."""
    settings = SignInSettings(CLIENT_CREDENTIALS, f"https://{CRM}/token", "client")
    set_value(actor, name, None, agent=agent, hosts=[CRM], oauth=SignInChange(settings, "s3cret"))
    newest = Variable.objects.filter(name=name).order_by("sign_in").exclude(sign_in=None).last()
    SignIn.objects.filter(variable=newest).update(
        status=SignIn.Status.NEEDS_RECONNECT, problem="The provider refused it."
    )


def log_runs(service, count, *, hours_ago=0, function="greet", **columns):
    columns = {"duration_ms": 20, "source": "api", "result": {"reply": ""}, "trace": [], **columns}
    started_at = timezone.now() - timedelta(hours=hours_ago)
    runs = [
        Run(
            run_id=uuid4(), service=service, agent="desk", function=function, started_at=started_at, **columns
        )
        for _ in range(count)
    ]
    with transaction.atomic():
        add_runs(runs)


def add_busy_service(platform, name):
    """One with a little of everything, all of it its own. The platform must have lib.crm and greet."""
    service = create_service(platform, name=name)
    actor = service_actor(platform.user, service.slug)
    word = service.slug.replace("-", "_")
    save_function(actor, pair=reading_library(f"{word}_url"))
    save_function(actor, pair=importer(f"ask_{word}"))
    yaml = signed_in(f"https://{CRM}/{word}", variable=f"{word}_key")
    step = StepSpec("first", functions_yaml=signed_in(f"https://{CRM}/", name="other", variable="crm"))
    save_agent(actor, slug="desk", functions=["greet", f"ask_{word}"], functions_yaml=yaml, steps=[step])
    save_agent(actor, slug="sales", functions=["greet"])
    refused_sign_in(actor, "crm")
    log_runs(service, 2)
    return actor


def cold_queries(person, url):
    """Counts the queries of a page for a server that has just started."""
    readers._parsed.cache_clear()
    heads.scanned_uses_of.cache_clear()
    with CaptureQueriesContext(connection) as queries:
        assert person.get(url).status_code == 200
    return len(queries)


def main_of(response):
    assert response.status_code == 200, response.text
    return BeautifulSoup(response.text, "html.parser").main


def words(element):
    return " ".join(element.text.split())
