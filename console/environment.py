"""Reading the operator's AIRSCRIPT_* variables."""

import os
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from platformdirs import user_data_path

from functions_app.limits import SettingError
from vault.keyfiles import create_key_file

SHORTEST_KEY = 32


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
    create_key_file(folder / "secret.key")
    return (folder / "secret.key").read_text(encoding="utf-8").strip()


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
    try:
        url = urlsplit(text)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and not url.path:
            return url
    except ValueError:
        pass
    raise SettingError("AIRSCRIPT_PUBLIC_URL must look like https://console.example.com, with no path.")
