"""Reading the operator's AIRSCRIPT_* variables."""

import ipaddress
import os
import re
from contextlib import suppress
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from platformdirs import user_data_path

from functions_app.embedding import DEFAULT_MODEL
from functions_app.limits import Limits, SettingError
from vault.keyfiles import SHORTEST_KEY, create_key_file

SHORTEST_TOKEN = 16
ORIGIN = re.compile(r"https?://[a-z0-9.:\[\]-]+")
SETTINGS = (
    "DATA_DIR",
    "DATABASE_URL",
    "PUBLIC_URL",
    "SECRET_KEY",
    "VAULT_KEYS",
    "ALLOW_PRIVATE",
    "MODULES",
    "EMBEDDING_MODEL",
    "EMAIL_URL",
    "EMAIL_FROM",
    "TRUSTED_PROXIES",
    "METRICS_TOKEN",
    "LOG_FORMAT",
    "LOG_LEVEL",
    "OIDC_ISSUER",
    "OIDC_CLIENT_ID",
    "OIDC_CLIENT_SECRET",
    "OIDC_NAME",
    "TWILIO_URL",
    "URL",
    "API_KEY",
    "ADMIN_PASSWORD",
)


def unknown_settings() -> list[str]:
    """Warns of each variable that is no setting, since a mistyped one leaves its default in force."""
    known = [*SETTINGS, *(f"LIMIT_{field.name.upper()}" for field in fields(Limits))]
    given = {name.removeprefix("AIRSCRIPT_") for name in os.environ if name.startswith("AIRSCRIPT_")}
    return [_not_a_setting(name, known) for name in sorted(given.difference(known))]


def _not_a_setting(name: str, known: list[str]) -> str:
    warning = f"AIRSCRIPT_{name} is not a setting."
    if similar := get_close_matches(name, known, n=1):
        warning += f" Did you mean AIRSCRIPT_{similar[0]}?"
    return warning


def data_folder() -> Path:
    """Gives the data folder, once it exists and only its owner can enter it."""
    if chosen := os.environ.get("AIRSCRIPT_DATA_DIR", "").strip():
        folder = Path(chosen).expanduser().resolve()
    else:
        folder = user_data_path("airscript-console")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise SettingError(f"Cannot use {folder} as AIRSCRIPT_DATA_DIR: {error.strerror}.") from None
    return folder


def secret_key(folder: Path) -> str:
    """Gives AIRSCRIPT_SECRET_KEY, or else the key in the data folder, which the first start makes."""
    if chosen := os.environ.get("AIRSCRIPT_SECRET_KEY", "").strip():
        return chosen
    path = folder / "secret.key"
    with suppress(OSError, UnicodeDecodeError):
        create_key_file(path)
        if key := path.read_text(encoding="utf-8").strip():
            return key
    raise SettingError(
        f"Cannot read a key from {path}. Delete it to get a new one, which signs everyone out."
    )


def vault_keys() -> list[str]:
    keys = os.environ.get("AIRSCRIPT_VAULT_KEYS", "").replace(",", " ").split()
    if any(len(key) < SHORTEST_KEY for key in keys):
        raise SettingError(
            f"Each key in AIRSCRIPT_VAULT_KEYS needs at least {SHORTEST_KEY} random characters."
        )
    return keys


def public_url() -> SplitResult | None:
    text = os.environ.get("AIRSCRIPT_PUBLIC_URL", "").strip().rstrip("/").lower()
    if not text:
        return None
    with suppress(ValueError):
        url = urlsplit(text)
        if ORIGIN.fullmatch(text) and url.hostname and url.port != 0:
            # Browsers leave the default port out of the origin that they send.
            default_port = 443 if url.scheme == "https" else 80
            return urlsplit(text.removesuffix(f":{default_port}"))
    raise SettingError("AIRSCRIPT_PUBLIC_URL must look like https://console.example.com, with no path.")


def trusted_proxies() -> list[str]:
    """Lists the networks whose X-Forwarded-For and X-Forwarded-Proto are believed."""
    entries = os.environ.get("AIRSCRIPT_TRUSTED_PROXIES", "127.0.0.1, ::1").replace(",", " ").split()
    try:
        return [str(ipaddress.ip_network(entry, strict=False)) for entry in entries]
    except ValueError as error:
        raise SettingError(
            f"AIRSCRIPT_TRUSTED_PROXIES takes addresses and networks, such as 10.0.0.5, 10.1.0.0/16: {error}."
        ) from None


def embedding_model() -> str:
    return os.environ.get("AIRSCRIPT_EMBEDDING_MODEL", "").strip() or DEFAULT_MODEL


def metrics_token() -> str:
    token = os.environ.get("AIRSCRIPT_METRICS_TOKEN", "").strip()
    if token and not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", token):
        raise SettingError(
            f"AIRSCRIPT_METRICS_TOKEN needs at least {SHORTEST_TOKEN} random ASCII characters and no space."
        )
    return token


def choice(setting: str, default: str, *others: str) -> str:
    """Reads a setting that must be one of a few words."""
    chosen = os.environ.get(setting, "").strip().lower() or default
    if chosen not in (default, *others):
        raise SettingError(f"{setting} must be {' or '.join((default, *others))}, not {chosen!r}.")
    return chosen
