"""Finding every route, and real things for its parameters to name."""

import re
from itertools import count, product

import pytest
from django.urls import get_resolver

from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import save_agent
from functions_app.actions.connections import save_connection
from functions_app.actions.deleting import delete_function
from functions_app.actions.functions import save_function
from functions_app.actions.invitations import invite
from functions_app.actions.keys import create_key
from functions_app.actions.knowledge import add_document
from functions_app.actions.members import set_role
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.agent import StepSpec
from functions_app.models import ApiKey, AuditEntry, Role
from tests.support.cast import add_user, make_pair

PARAMETER = re.compile(r"<(\w+)>")
# In every name that the scene gives to something of Acme's.
PRIVATE = "acmeonly"
# In the code of Acme's functions.
CODE = f"{PRIVATE}_code"
BODY = f'air.reply_to_llm("{CODE}")'
ASKING = f'await air.store.set("{PRIVATE}", 1)\nawait air.require_approval("{PRIVATE}")'
# In the text of the globals' trials, which Acme is not in.
TRIED = "triedelsewhere"
YAML = f"# {PRIVATE}\n[]\n"


def routes(urlconf):
    """Each route's name and its path, whose parameters are written <name>."""

    def walk(patterns, prefix, namespace):
        for each in patterns:
            text = re.sub(r"\(\?P(<\w+>)[^)]*\)", r"\1", str(each.pattern)).strip("^$")
            path = prefix + re.sub(r"<\w+:", "<", text)
            if hasattr(each, "url_patterns"):
                yield from walk(
                    each.url_patterns, path, f"{each.namespace}:" if each.namespace else namespace
                )
            else:
                yield f"{namespace}{each.name}", path

    return list(walk(get_resolver(urlconf).url_patterns, "", ""))


class Scene:
    """One of everything in Acme. After a request that changed something, it is made afresh."""

    def __init__(self, cast, served, calcom, *, name_ending=""):
        self.cast, self.served, self.calcom, self.name_ending = cast, served, calcom, name_ending
        self.numbers, self.entries = count(), None

    def fill(self, path):
        if self.entries != AuditEntry.objects.count():
            self.values = self._make(f"{PRIVATE}{next(self.numbers)}{self.name_ending}")
            self.entries = AuditEntry.objects.count()
        return "/" + PARAMETER.sub(lambda found: self._value(path, found), path)

    def _value(self, path, found):
        """That of the longest key which is a part of the path and holds this parameter."""
        keys = [key for key in self.values if found[0] in key and key in path]
        if not keys:
            pytest.fail(f"Give {found[0]} of {path} a value in Scene._make, in tests/support/routes.py.")
        return str(self.values[max(keys, key=len)])

    def _make(self, name):
        admin, service = self.cast.admin.actor, self.cast.admin.actor.service
        shared = f"global{name.removeprefix(PRIVATE)}"
        platform = platform_actor(self.cast.owner.user)
        save_function(platform, pair=make_pair(shared))
        save_function(admin, pair=make_pair(shared, BODY))
        save_function(platform, pair=make_pair(shared, 'air.reply_to_llm("changed")'))
        save_function(platform, pair=make_pair(shared, f'air.reply_to_llm("{TRIED}")'), trial=["globex"])
        save_function(admin, pair=make_pair(name, BODY))
        library = name.replace("-", "_")
        save_function(admin, pair=Pair(f"lib.{library}", "LIMIT = 1\n"))
        shared_library = shared.replace("-", "_")
        save_function(platform, pair=Pair(f"lib.{shared_library}", "LIMIT = 1\n"))
        save_function(platform, pair=Pair(f"lib.{shared_library}", f"{TRIED} = 1\n"), trial=["globex"])
        step = StepSpec("first", PRIVATE, functions_yaml=YAML)
        asking = f"{name}_ask"
        save_function(admin, pair=make_pair(asking, ASKING))
        functions = [name, asking]
        save_agent(admin, slug=name, prompt=PRIVATE, functions=functions, functions_yaml=YAML, steps=[step])
        self.served.api("PUT", f"/agents/{name}/variables/api_key", json={"value": "s3cret", "secret": True})
        self.served.api("PUT", "/variables/city", json={"value": "Oslo"})
        self.served.platform("PUT", "/variables/country", json={"value": "Norway"})
        connection = save_connection(admin, agent=name, provider="calcom", values=self.calcom.values())
        run = self.served.api("POST", f"/agents/{name}/calls", json={"name": name, "conversation": name})
        asked = self.served.api("POST", f"/agents/{name}/calls", json={"name": asking, "conversation": name})
        user = add_user(f"{name}@example.com")
        set_role(admin, user=user, role=Role.VIEWER)
        invitation, token = invite(admin, email=f"invited.{name}@example.com", role=Role.VIEWER)
        self.limited_key = create_key(admin, name=name, scope="call", agents=[name])
        create_key(platform, name=shared, scope="platform")
        return {
            "<service>": "acme",
            "services/<slug>": "acme",
            "functions/<name>": name,
            "libraries/<name>": library,
            "platform/functions/<name>": shared,
            "platform/libraries/<name>": shared_library,
            **{f"functions/<name>/{verb}/": shared for verb in ("compare", "merge", "dismiss")},
            "deleted/<id>": _deleted(admin, make_pair(f"{name}_gone")),
            "platform/functions/-/deleted/<id>": _deleted(platform, make_pair(f"{shared}_gone")),
            # A draft is one person's, and each role must be able to walk the same address.
            "drafts/<id>": 0,
            **_without_a_trial(platform, f"{shared}_live"),
            **_prompts(admin, platform, own=name, shared=shared),
            "agents/<slug>": name,
            "<agent>": name,
            "<function>": name,
            "<step>": "first",
            "<number>": 1,
            "<provider>": "calcom",
            "variables/<name>": "city",
            "platform/variables/<name>": "country",
            "variables/<id>": service.agents.get(slug=name).variables.get().pk,
            "conversations/<id>": name,
            "integrations/<id>": connection.id,
            "connections/<id>": connection.id,
            "knowledge/<id>": add_document(admin, title=name, text=name).pk,
            "runs/<id>": run.json()["run_id"],
            "<run_id>": run.json()["run_id"],
            "approvals/<id>": asked.json()["events"][0]["id"],
            "store/<id>": service.stored_values.get(agent__slug=name).pk,
            "keys/<id>": service.keys.get(name=name).pk,
            "platform/keys/<id>": ApiKey.objects.get(name=shared).pk,
            "members/<id>": service.memberships.get(user=user).pk,
            "invitations/<id>": invitation.pk,
            "users/<id>": user.pk,
            "<token>": token,
            "<uidb36>": "1",
            "<key>": "wrong",
        }


def _prompts(admin, platform, *, own, shared):
    """Makes a prompt of Acme's own and a copy that is behind its global. Gives the values that name them."""
    save_function(platform, pair=Pair(f"prompt.{shared}", "Be kind."))
    save_function(admin, pair=Pair(f"prompt.{shared}", CODE))
    save_function(platform, pair=Pair(f"prompt.{shared}", "Be brief."))
    save_function(platform, pair=Pair(f"prompt.{shared}", TRIED), trial=["globex"])
    save_function(admin, pair=Pair(f"prompt.{own}", CODE))
    return {
        "prompts/<name>": own,
        "platform/prompts/<name>": shared,
        **{f"prompts/<name>/{verb}/": shared for verb in ("compare", "merge", "dismiss")},
        "prompts/-/deleted/<id>": _deleted(admin, Pair(f"prompt.{own}_x", CODE)),
        "platform/prompts/-/deleted/<id>": _deleted(platform, Pair(f"prompt.{shared}_gone", "Gone.")),
    }


def _without_a_trial(platform, name):
    """Makes globals for the pages that refuse one that is on trial. Gives the values that name them."""
    save_function(platform, pair=make_pair(name))
    save_function(platform, pair=Pair(f"prompt.{name}", "Be kind."))
    pages = product(("functions", "prompts"), ("rename", "history"))
    return {f"platform/{section}/<name>/{verb}/": name for section, verb in pages}


def _deleted(actor, pair):
    function = save_function(actor, pair=pair)
    delete_function(actor, name=pair.name)
    return function.pk
