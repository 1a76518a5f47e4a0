"""The vault's keys, newest first, from AIRSCRIPT_VAULT_KEYS or the key file."""

from dataclasses import dataclass
from functools import lru_cache

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings

from vault.keyfiles import SHORTEST_KEY


@dataclass(frozen=True)
class Key:
    id: str
    cipher: AESGCM


def key_ring() -> list[Key]:
    texts = settings.VAULT_KEYS or _keys_on_file()
    return [_derive(text) for text in texts]


def key_ring_version() -> object:
    """Gives a value that changes whenever the keys may have. It opens no file, so every call can ask."""
    if settings.VAULT_KEYS:
        return tuple(settings.VAULT_KEYS)
    try:
        stat = settings.VAULT_KEY_FILE.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_ctime_ns


def key_file_fault() -> str | None:
    """Says why a key file that is there gives no key. None if it gives one, is missing or is not used."""
    try:
        if settings.VAULT_KEYS or _read_key_file():
            return None
        fault = f"holds no key of {SHORTEST_KEY} characters or more"
    except FileNotFoundError:
        return None
    except OSError as error:
        fault = f"cannot be read by this server: {error.strerror}"
    except UnicodeDecodeError:
        fault = "is not UTF-8 text"
    return f"{settings.VAULT_KEY_FILE} {fault}."


def _keys_on_file() -> list[str]:
    # Read each time, so that a key file that is put back takes effect without a restart.
    try:
        return _read_key_file()
    except (OSError, UnicodeDecodeError):
        return []


def _read_key_file() -> list[str]:
    text = settings.VAULT_KEY_FILE.read_text(encoding="utf-8-sig")
    # A note, or what is left of a damaged file, must not become the key that encrypts.
    words: list[str] = []
    for line in text.splitlines():
        without_note = line.partition("#")[0]
        words += without_note.replace(",", " ").split()
    return [word for word in words if len(word) >= SHORTEST_KEY]


@lru_cache(maxsize=64)
def _derive(text: str) -> Key:
    material = HKDF(SHA256(), length=40, salt=None, info=b"airscript vault").derive(text.encode())
    return Key(id=material[32:].hex(), cipher=AESGCM(material[:32]))
