"""Three services that call the global `greet`, and the platform's API to try changes to it with."""

from dataclasses import replace

import pytest

from functions_app.actions.actors import platform_actor, service_actor
from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.actions.services import create_service
from functions_app.models import AuditEntry
from tests.support.cast import make_pair

SLUGS = ("acme", "globex", "initech")


def saying(word, name="greet"):
    return make_pair(name, f"air.reply_to_llm({word!r})")


def words(**functions):
    return "".join(f"def {name}():\n    return {word!r}\n" for name, word in functions.items())


def importing(member, name="greet"):
    pair = make_pair(name, f"air.reply_to_llm({member}())")
    return replace(pair, code=f"from lib.words import {member}\n\n{pair.code}")


class Fleet:
    """Each service has an agent `desk` with `greet`, whose revision 1 says "old"."""

    def __init__(self, cast, served):
        self.served = served
        self.platform = platform_actor(cast.owner.user)
        create_service(self.platform, name="Initech")
        self.actors = {slug: service_actor(cast.owner.user, slug) for slug in SLUGS}
        save_function(self.platform, pair=saying("old"))
        for actor in self.actors.values():
            save_agent(actor, slug="desk", functions=["greet"])

    def put(self, pair, status=200, slug=None, **more):
        """Saves a function on the platform, or in one service."""
        body = {"code": pair.code, "definition": pair.definition, **more}
        return self.ask("PUT", f"/functions/{pair.name}", status, slug, json=body)

    def put_library(self, code, status=200, slug=None, **more):
        return self.ask("PUT", "/libraries/words", status, slug, json={"code": code, **more})

    def end(self, verb, path="/functions/greet", status=200, **body):
        return self.ask("POST", f"{path}/{verb}", status, json=body or None)

    def ask(self, method, path, status=200, slug=None, **options):
        if slug:
            response = self.served.in_service(slug, method, path, **options)
        else:
            response = self.served.platform(method, path, **options)
        assert response.status_code == status, response.text
        return response.json() if response.content else None

    def replies(self, name="greet"):
        """What each service's call answers: its reply, or else its error's code."""
        calls = [self.ask("POST", "/agents/desk/calls", slug=slug, json={"name": name}) for slug in SLUGS]
        return [call["error"]["code"] if call["error"] else call["reply"] for call in calls]

    def steps(self, slug=None):
        """The trials' steps in a service's audit log, or in the platform's, oldest first."""
        entries = AuditEntry.objects.filter(
            service__slug=slug, action__regex=r"\.(try|add_to|release|withdraw)"
        )
        return [(entry.action, entry.detail) for entry in entries.order_by("pk")]


@pytest.fixture
def fleet(cast, served):
    return Fleet(cast, served)
