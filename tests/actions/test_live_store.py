"""The store in the database, as `air.store` uses it."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta
from itertools import count

import pytest
from django.db import connection
from django.utils import timezone

from console.housekeeping import JOBS, run_if_due
from functions_app.actions import batches
from functions_app.actions.actors import OPERATOR
from functions_app.actions.agents import delete_agent, save_agent
from functions_app.actions.live_store import live_store
from functions_app.actions.services import delete_service
from functions_app.actions.stored_values import delete_values, locked_total, rewrite_value
from functions_app.actions.vault import rotate_key
from functions_app.failures import CallFailure
from functions_app.models import Service, StoredValue
from functions_app.models.store import StoreTotal
from functions_app.runtime.stores import Place, Stored
from tests.support.api_agent import eventually
from vault.keyfiles import new_key
from vault.models import Secret

SESSION = "session-7c1e95d2"


class View:
    """An agent's view of the store, for code that is not async."""

    def __init__(self, person, slug):
        self.agent = save_agent(person.actor, slug=slug)
        self.store = live_store(self.agent.service, self.agent)

    def get(self, key, scope="agent", caller=""):
        stored = asyncio.run(self.store.get(Place(scope, key, caller)))
        return stored.value if stored else "absent"

    def setting(self, key, value, scope="agent", caller="", *, ttl=None, if_absent=False, secret=False):
        return self.store.set(Place(scope, key, caller), Stored(value, secret), ttl=ttl, if_absent=if_absent)

    def set(self, *arguments, **options):
        return asyncio.run(self.setting(*arguments, **options))

    def increment(self, key, by=1, ttl=None):
        return asyncio.run(self.store.increment(Place("agent", key), by, ttl=ttl))

    def delete(self, key):
        asyncio.run(self.store.delete(Place("agent", key)))


@pytest.fixture
def desk(cast):
    """Whatever a test does, the totals must add up afterwards, and the vault hold no orphan."""
    yield View(cast.admin, "desk")
    for total in StoreTotal.objects.all():
        assert total.size == sum(row.size for row in total.service.stored_values.all())
    assert {row.secret for row in StoredValue.objects.filter(value="")} == set(Secret.objects.all())


def together(*operations):
    """Does the operations in one batch, and gives each one's result or exception."""

    async def gather():
        return await asyncio.gather(*operations, return_exceptions=True)

    return asyncio.run(gather())


def expire(*keys):
    StoredValue.objects.filter(key__in=keys).update(expires_at=timezone.now() - timedelta(seconds=1))


def expiry(key):
    return StoredValue.objects.get(key=key).expires_at


def failure_of(work, *arguments, **options):
    with pytest.raises(CallFailure) as failure:
        work(*arguments, **options)
    return failure.value.error


def test_values_come_back_as_they_were_and_only_within_their_scope(cast, desk):
    values = [None, False, "", 1.0, 2**70, {"z": ["Müller", "\0", "\ud800", "\\ud800"], "a": {}}]
    for value in values:
        desk.set("k\0", value)
        assert repr(desk.get("k\0")) == repr(value)
    places = [("agent",), ("service",), ("caller", "ann"), ("caller", "bob")]
    for place in places:
        desk.set("k", place[-1], *place)
    other, stranger = View(cast.admin, "other"), View(cast.stranger, "desk")
    assert [desk.get("k", *place) for place in places] == ["agent", "service", "ann", "bob"]
    assert [other.get("k", *place) for place in places] == ["absent", "service", "ann", "bob"]
    assert {stranger.get("k", *place) for place in places} == {"absent"} == {desk.get("K")}
    assert not StoreTotal.objects.filter(service=stranger.agent.service).exists()
    without_agent = live_store(desk.agent.service, None)
    read = together(without_agent.get(Place("agent", "k")), without_agent.get(Place("service", "k")))
    assert read == [None, Stored("service")]


def test_a_set_replaces_the_ttl_and_an_increment_gives_one_only_to_a_new_key(desk):
    assert desk.increment("n", ttl=60) == 1
    first = expiry("n")
    assert timedelta(seconds=30) < first - timezone.now() <= timedelta(seconds=60)
    assert (desk.increment("n", 0.5, ttl=900), expiry("n")) == (1.5, first)
    assert (desk.set("n", 7, if_absent=True, ttl=900), expiry("n")) == (False, first)
    expire("n")
    assert (desk.get("n"), desk.increment("n", ttl=900), expiry("n") > first) == ("absent", 1, True)
    assert (desk.set("n", 7), desk.increment("n", ttl=60), expiry("n")) == (True, 8, None)
    expire("n")
    assert (desk.set("n", 9, if_absent=True, ttl=1e300), desk.get("n")) == (True, 9)


def test_a_batch_goes_in_order_and_a_refusal_spoils_only_its_own_operation(desk, set_limits):
    set_limits(store_bytes=1000)
    place = Place("agent", "k")
    desk.set("k", SESSION, secret=True)
    outcomes = together(
        desk.store.increment(place, 1, ttl=None),
        desk.store.delete(place),
        desk.store.increment(place, 2**62, ttl=None),
        desk.store.increment(place, 2**62, ttl=None),
        desk.setting("k", "x" * 1000),
        desk.store.get(place),
        desk.setting("k", "passing", secret=True),
        desk.setting("k", "last"),
    )
    kinds = [type(each) if isinstance(each, Exception) else each for each in outcomes]
    assert kinds == [TypeError, None, 2**62, ValueError, CallFailure, Stored(2**62), True, True]
    assert desk.get("k") == "last"


def test_a_full_store_refuses_only_growth_and_expired_values_make_way(cast, desk, set_limits):
    set_limits(store_bytes=2000)
    desk.set("n", 9)
    outcomes = together(*(desk.setting(key, "x" * 238) for key in "abcdef"))
    assert outcomes[:4] == [True] * 4 and {each.error.code for each in outcomes[4:]} == {"limit_exceeded"}
    assert "store is full" in failure_of(desk.set, "a", "x" * 300).message
    assert desk.get("a") == "x" * 238 and View(cast.stranger, "desk").set("a", "x" * 1000)
    expire("a", "b")
    assert desk.set("a", "x" * 600)
    set_limits(store_bytes=100)
    assert desk.increment("n", 10**9) == 10**9 + 9 and desk.set("a", "smaller")
    desk.delete("c")
    assert sorted(row.key for row in desk.agent.service.stored_values.all()) == ["a", "d", "n"]


def test_secrets_are_encrypted_and_leave_the_vault_with_their_entries(desk):
    for key in ("replaced", "deleted", "expired", "erased", "kept", "kept"):
        desk.set(key, SESSION, secret=True)
    assert asyncio.run(desk.store.get(Place("agent", "kept"))) == Stored(SESSION, secret=True)
    assert SESSION not in str([*StoredValue.objects.values(), *map(bytes, ciphertexts())])
    desk.set("replaced", "plain")
    desk.delete("deleted")
    together(*(desk.setting(f"old{number}", number, ttl=0.001) for number in range(250)))
    expire("expired")
    job = next(job for job in JOBS if job.name == "expire stored values")
    assert [run_if_due(job), run_if_due(job)] == [True, False]
    assert delete_values(StoredValue.objects.filter(key="erased")) == 1
    assert (StoredValue.objects.count(), Secret.objects.count()) == (2, 1)


def ciphertexts():
    return Secret.objects.values_list("ciphertext", flat=True)


def test_a_secret_follows_a_rotation_and_is_absent_without_its_key(cast, desk, settings):
    first, second, third, fourth = (new_key() for _ in range(4))
    settings.VAULT_KEYS = [first]
    desk.set("session", SESSION, secret=True)
    settings.VAULT_KEYS = [second, first]
    assert rotate_key(OPERATOR).moved == 1
    settings.VAULT_KEYS = [second]
    assert desk.get("session") == SESSION
    settings.VAULT_KEYS = [fourth, third]
    assert (desk.get("session"), rotate_key(OPERATOR).unreadable) == ("absent", 0)
    assert desk.set("session", "again", secret=True, if_absent=True) and desk.get("session") == "again"


def test_lost_secrets_lead_to_a_new_key_and_then_trouble_nobody(cast, desk, settings, tmp_path):
    settings.VAULT_KEYS, settings.VAULT_KEY_FILE = [], tmp_path / "vault.keys"
    for key in ("session", "unused"):
        desk.set(key, SESSION, secret=True)
    settings.VAULT_KEY_FILE.unlink()
    assert "make a new key" in failure_of(desk.set, "session", "again", secret=True).message
    assert "Make a new key" in cast.owner.get("/platform/vault/").text
    assert cast.owner.post("/platform/vault/new-key/").status_code == 302
    assert desk.set("session", "again", secret=True)
    page = cast.owner.get("/platform/vault/").text
    assert "holds 1 value, and it can be decrypted" in page and "Missing" not in page


def test_masking_rewrites_only_a_value_that_has_not_changed(desk):
    desk.set("n", 1)
    row = StoredValue.objects.get()
    desk.increment("n")
    assert not rewrite_value(row.pk, old=row.value, new="0")
    assert rewrite_value(row.pk, old="2", new=f'"{"x" * 100}"')
    assert (desk.get("n"), StoredValue.objects.get().size) == ("x" * 100, 303)


def test_values_go_with_their_agent_or_service_whose_calls_then_fail(cast, desk):
    other = View(cast.admin, "other")
    for scope in ("agent", "service"):
        desk.set("k", SESSION, scope, secret=True)
    delete_agent(cast.admin.actor, slug="desk")
    assert "deleted" in failure_of(desk.get, "k").message
    assert failure_of(desk.set, "k", 1).code == "store_error"
    assert (View(cast.admin, "desk").get("k"), other.get("k", "service")) == ("absent", SESSION)
    assert StoreTotal.objects.get().size == StoredValue.objects.get().size
    delete_service(OPERATOR, slug="acme")
    assert "deleted" in failure_of(other.set, "k", SESSION, "service", secret=True).message
    assert not StoredValue.objects.exists() and not Secret.objects.exists()


@contextmanager
def frozen(service):
    """Another connection holds the service's store."""
    holds, release = threading.Event(), threading.Event()

    def hold():
        with closing(connection), locked_total(service.pk):
            holds.set()
            release.wait(30)

    holder = threading.Thread(target=hold)
    holder.start()
    assert holds.wait(30)
    try:
        yield
    finally:
        release.set()
        holder.join()


def test_a_write_that_the_database_holds_up_fails_and_does_not_happen_later(desk, monkeypatch):
    desk.set("k", "before")
    stamp = Service.objects.get(slug="acme").stamp
    with monkeypatch.context() as patch, frozen(desk.agent.service):
        patch.setattr(batches, "PATIENCE_SECONDS", 0.1)
        error = failure_of(desk.set, "k", "late")
    assert (error.code, "does not answer" in error.message) == ("store_error", True)
    assert (desk.get("k"), Service.objects.get(slug="acme").stamp) == ("before", stamp)


def test_a_service_does_not_wait_behind_the_flood_of_another(cast, desk):
    stranger = View(cast.stranger, "desk")
    together(*(desk.setting(f"k{number}", number) for number in range(500)), stranger.setting("last", 1))
    written_later = StoredValue.objects.filter(pk__gt=StoredValue.objects.get(key="last").pk)
    assert written_later.count() >= 100


def test_a_service_is_deleted_whole_in_the_middle_of_a_flood(desk):
    async def flood():
        for number in count():
            await desk.setting(f"k{number}", SESSION, "service", secret=True)

    with ThreadPoolExecutor(1) as pool:
        failure = pool.submit(lambda: failure_of(asyncio.run, flood()))
        eventually(lambda: StoredValue.objects.count() > 5)
        delete_service(OPERATOR, slug="acme")
    assert "deleted" in failure.result().message and not Secret.objects.exists()
