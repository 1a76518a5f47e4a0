import pytest

from functions_app.actions.agents import create_agent
from functions_app.actions.variables import VariableChange, change_variables
from tests.support.cast import make_pair
from vault.keyfiles import new_key
from vault.models import Secret
from vault.store import VaultError, discard, ensure_key, reveal, store


@pytest.fixture(autouse=True)
def key_file(settings, tmp_path):
    settings.VAULT_KEY_FILE = tmp_path / "vault.keys"
    return settings.VAULT_KEY_FILE


def test_a_value_comes_back_and_is_never_sealed_the_same_way_twice(db, key_file):
    first = store("a/1", "Zürich 東京").ciphertext
    assert store("a/1", "Zürich 東京").ciphertext != first
    assert reveal("a/1", Secret.objects.get()) == "Zürich 東京"
    assert key_file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("length", [None, 20, 0])
def test_ciphertext_that_was_moved_or_cut_does_not_open(db, length):
    source, target = store("a/1", "one"), store("a/2", "two")
    target.ciphertext = source.ciphertext if length is None else target.ciphertext[:length]
    with pytest.raises(VaultError, match="altered"):
        reveal("a/2", target)


def test_old_keys_in_the_ring_still_open_their_values(db, settings, key_file):
    old = store("a/1", "one")
    settings.VAULT_KEYS = [new_key(), key_file.read_text().strip()]
    assert reveal("a/1", old) == "one"
    assert store("a/2", "two").key_id != old.key_id


def test_discarding_takes_what_is_below_an_owner_but_not_its_neighbours(db):
    for owner in ("a/1", "a/1/b", "a/10"):
        store(owner, "value")
    discard("a/1")
    assert Secret.objects.get().owner == "a/10"


def test_no_key_is_made_in_place_of_a_lost_one(db, key_file):
    secret, key = store("a/1", "one"), key_file.read_text()
    key_file.unlink()
    with pytest.raises(VaultError, match="key is missing"):
        store("a/2", "two")
    assert not ensure_key() and not key_file.exists()
    key_file.write_text(f"\ufeff{key}", newline="\r\n")
    assert reveal("a/1", secret) == "one"


@pytest.mark.parametrize("content", [None, b"", b"\xff\xfe", b"another key"])
def test_without_its_key_a_value_is_marked_and_calls_that_need_it_fail(cast, key_file, web_server, content):
    server, agent = web_server(), create_agent(cast.editor.actor, name="Support")
    change_variables(cast.editor.actor, agent=agent, changes=[VariableChange("api_key", "hush-4f9a71")])
    key_file.unlink()
    if content is not None:
        key_file.write_bytes(content)
    assert "Cannot be decrypted" in cast.editor.page("/agents/support/variables/")
    pair = make_pair(body=f'await air.http_post({server.url!r}, json=air.get_config("api_key"))')
    result = cast.editor.edit("run", pair, arguments="{}", agent="support")["panels"]["result"]
    assert "Failed" in result and "api_key" in result and "vault" in result
    assert server.requests == []
    assert (key_file.read_bytes() if key_file.exists() else None) == content
