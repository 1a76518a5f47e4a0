"""Reading the operator's AIRSCRIPT_* variables."""

import ipaddress
import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from platformdirs import user_data_path

from functions_app.limits import SettingError
from vault.keyfiles import SHORTEST_KEY, create_key_file

SHORTEST_TOKEN = 16
ORIGIN = re.compile(r"https?://[a-z0-9.:\[\]-]+")


def data_folder() -> Path:
    chosen = os.environ.get("AIRSCRIPT_DATA_DIR")
    folder = Path(chosen).expanduser().resolve() if chosen else user_data_path("airscript-console")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise SettingError(f"Cannot use {folder} as AIRSCRIPT_DATA_DIR: {error.strerror}.") from None
    return folder


def secret_key(folder: Path) -> str:
    if chosen := os.environ.get("AIRSCRIPT_SECRET_KEY"):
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
            return urlsplit(text.removesuffix(":443" if url.scheme == "https" else ":80"))
    raise SettingError("AIRSCRIPT_PUBLIC_URL must look like https://console.example.com, with no path.")


def trusted_proxies() -> list[str]:
    """The networks whose X-Forwarded-For and X-Forwarded-Proto are believed."""
    entries = os.environ.get("AIRSCRIPT_TRUSTED_PROXIES", "127.0.0.1, ::1").replace(",", " ").split()
    try:
        return [str(ipaddress.ip_network(entry, strict=False)) for entry in entries]
    except ValueError as error:
        raise SettingError(
            f"AIRSCRIPT_TRUSTED_PROXIES takes addresses and networks, such as 10.0.0.5, 10.1.0.0/16: {error}."
        ) from None


def metrics_token() -> str:
    token = os.environ.get("AIRSCRIPT_METRICS_TOKEN", "").strip()
    if token and not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", token):
        raise SettingError(
            f"AIRSCRIPT_METRICS_TOKEN needs at least {SHORTEST_TOKEN} random ASCII characters and no space."
        )
    return token


def choice(setting: str, default: str, *others: str) -> str:
    chosen = os.environ.get(setting, "").strip().lower() or default
    if chosen not in (default, *others):
        raise SettingError(f"{setting} must be {' or '.join((default, *others))}, not {chosen!r}.")
    return chosen
