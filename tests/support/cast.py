"""The people, services and functions that tests share."""

import json
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY, HASH_SESSION_KEY, SESSION_KEY
from django.contrib.auth.models import update_last_login
from django.contrib.sessions.backends.db import SessionStore
from django.test import Client

from functions_app.actions.actors import OPERATOR, platform_actor, service_actor
from functions_app.actions.keys import create_key
from functions_app.actions.members import set_role
from functions_app.actions.passwords import hash_new_password
from functions_app.actions.services import create_service
from functions_app.actions.users import create_user
from functions_app.formats.function.pair import Pair
from functions_app.models import Role
from tests.support.templates import add_bundled_functions

PASSWORD = "a long test password"
HTMX = {"HX-Request": "true"}


def make_pair(name="greet", body='air.reply_to_llm("hello")', **properties):
    """`body` is the inside of run(); each keyword is a required argument and its type."""
    parameters = {
        "type": "object",
        "properties": {key: {"type": kind, "description": key} for key, kind in properties.items()},
        "required": list(properties),
    }
    definition = {"name": name, "description": f"About {name}.", "parameters": parameters}
    code = "async def run(air):\n" + "".join(f"    {line}\n" for line in body.split("\n"))
    return Pair(name, code, json.dumps(definition, indent=2) + "\n")


def reading(*names):
    """A function that reads these variables."""
    return make_pair(body="\n".join(f"air.reply_to_llm(air.get_config({name!r}))" for name in names))


def add_user(email, *, platform_admin=False):
    """An account in no service, whose password is PASSWORD."""
    password_hash = hash_new_password(PASSWORD)
    return create_user(OPERATOR, email=email, password_hash=password_hash, platform_admin=platform_admin)


def _signed_in_session(user):
    """Stores what `force_login` would, with a third of its queries. Gives the session's key."""
    session = SessionStore()
    session[SESSION_KEY] = str(user.pk)
    session[BACKEND_SESSION_KEY] = settings.AUTHENTICATION_BACKENDS[0]
    session[HASH_SESSION_KEY] = user.get_session_auth_hash()
    session.create()
    update_last_login(None, user)
    return session.session_key


class Person(Client):
    """A signed-in browser, with `actor` for setting a scene through the actions."""

    def __init__(self, user, service):
        super().__init__()
        self.cookies[settings.SESSION_COOKIE_NAME] = _signed_in_session(user)
        self.user, self.actor = user, service_actor(user, service.slug)
        self.home = f"/s/{service.slug}"

    def page(self, path):
        response = self.get(self.home + path)
        assert response.status_code == 200, response.content.decode()
        return response.content.decode()

    def send(self, path, data=None, /, **fields):
        return self.post(self.home + path, {**(data or {}), **fields})

    def edit(self, verb, pair, base_revision=0, **more):
        """What the editor's script posts to check, save or run."""
        fields = {"code": pair.code, "definition": pair.definition, "base_revision": base_revision, **more}
        fields |= {"tests": pair.tests} if pair.tests else {}
        response = self.post(f"{self.home}/functions/{pair.name}/{verb}/", fields, headers=HTMX)
        assert response.status_code == 200, response.content.decode()
        return response.json()


@pytest.fixture
def cast(transactional_db):
    """Acme's admin, editor and viewer; Globex's admin, the stranger; and the platform's owner."""
    add_bundled_functions()
    acme, globex = (create_service(OPERATOR, name=name) for name in ("Acme", "Globex"))
    owner = add_user("owner@example.com", platform_admin=True)
    owner_in = {service: service_actor(owner, service.slug) for service in (acme, globex)}

    def member(name, service, role):
        user = add_user(f"{name}@example.com")
        set_role(owner_in[service], user=user, role=role)
        return Person(user, service)

    def key(service, scope):
        return create_key(owner_in[service], name=f"{scope} key", scope=scope)

    return SimpleNamespace(
        call_key=key(acme, "call"),
        manage_key=key(acme, "manage"),
        stranger_key=key(globex, "manage"),
        platform_key=create_key(platform_actor(owner), name="deploy", scope="platform"),
        owner=Person(owner, acme),
        admin=member("admin", acme, Role.ADMIN),
        editor=member("editor", acme, Role.EDITOR),
        viewer=member("viewer", acme, Role.VIEWER),
        stranger=member("stranger", globex, Role.ADMIN),
    )
