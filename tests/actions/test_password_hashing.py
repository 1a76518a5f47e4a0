"""Hashing is slow, and on SQLite a transaction holds up every call. So none may be open meanwhile."""

import pytest
from django.contrib.auth.hashers import MD5PasswordHasher
from django.db import connection

from console.cli import bootstrap, main
from console.pages.accounts.first_run import setup_path
from functions_app.models import User
from tests.support.cast import PASSWORD
from tests.support.visiting import (
    NEW_PASSWORD,
    confirm,
    join,
    manage,
    reset_password,
    shown_link,
    sign_in,
    signed_in,
)

EDITOR = "editor@example.com"
NEW_FIELDS = {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}


@pytest.fixture(autouse=True)
def no_hash_in_a_transaction(transactional_db, monkeypatch):
    in_transaction, encode = [], MD5PasswordHasher.encode

    def watched(*arguments):
        in_transaction.append(connection.in_atomic_block)
        return encode(*arguments)

    monkeypatch.setattr(MD5PasswordHasher, "encode", watched)
    yield
    assert in_transaction and not any(in_transaction)


def test_first_run(client):
    client.post(setup_path(), {"email": EDITOR, "password": PASSWORD, "service_name": "Acme"})
    assert signed_in(client)


def test_bootstrap(monkeypatch):
    monkeypatch.setenv(bootstrap.PASSWORD_SETTING, PASSWORD)
    assert main(["bootstrap", "--email", EDITOR, "--service", "acme"]) == 0
    assert User.objects.get().check_password(PASSWORD)


def test_joining_signing_in_and_confirming(cast):
    join(cast.admin, "new@example.com")
    confirm(sign_in("new@example.com"))


def test_changing(cast):
    cast.editor.post("/accounts/password/", {"oldpassword": PASSWORD, **NEW_FIELDS})
    assert signed_in(sign_in(EDITOR, NEW_PASSWORD))


def test_setting_a_first_one(cast):
    cast.editor.user.set_unusable_password()
    cast.editor.user.save()
    cast.editor.force_login(cast.editor.user)
    cast.editor.post("/accounts/password/set/", NEW_FIELDS)
    assert signed_in(sign_in(EDITOR, NEW_PASSWORD))


def test_resetting(cast):
    reset_password(shown_link(manage(cast.owner, EDITOR, "reset-link")))
    assert signed_in(sign_in(EDITOR, NEW_PASSWORD))
