"""`airscript serve`: prepares the data folder and serves the console."""

import argparse
import logging
import os
import socket

from django.conf import settings
from django.db import connection

from console.cli import UsageError
from console.environment import unknown_settings
from console.serving import exit_on_sigterm, metrics_folder, serve_on, server_name
from console.startup import key_warning, prepare_data, start_django, using_data
from functions_app.limits import default_total_memory, limits, size_text
from vault.keyfiles import SHORTEST_KEY

logger = logging.getLogger("console.serve")
LOOPBACK = ("127.0.0.1", "localhost", "::1")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    parser.add_argument("--workers", type=int, default=1, help="server processes (default: %(default)s)")


def main(options: argparse.Namespace) -> int:
    if options.workers < 1:
        raise UsageError("--workers must be 1 or more.")
    _share_memory(options.workers)
    start_django()
    from vault.holders import holding_keys

    exit_on_sigterm()
    with _listen(options.host, options.port) as listener, using_data():
        prepare_data()
        port = listener.getsockname()[1]
        name = server_name(listener)
        with holding_keys(name), metrics_folder(name):
            _warn(options.host)
            _announce(options.host, port)
            connection.close()
            serve_on(listener, options.workers)
    return 0


def _share_memory(workers: int) -> None:
    """Gives each worker its share of the memory, through the environment that it inherits."""
    setting = "AIRSCRIPT_LIMIT_TOTAL_MEMORY_BYTES"
    if not os.environ.get(setting):
        os.environ[setting] = str(default_total_memory(workers))
        limits.cache_clear()


def _listen(host: str, port: int) -> socket.socket:
    """Opens the port. That comes before the link is printed, so that the link works from then on."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise UsageError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --port or --host."
        ) from None
    # asyncio leaves Nagle's delay on for a socket that it did not make.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _warn(host: str) -> None:
    from vault.holders import disagreements, running_holders

    warnings = [key_warning()]
    for holder in running_holders():
        warnings += disagreements(holder)
    warnings += unknown_settings()
    if len(settings.SECRET_KEY) < SHORTEST_KEY:
        warnings.append(
            "AIRSCRIPT_SECRET_KEY is short, and whoever guesses it can forge the console's links. "
            f"Give it at least {SHORTEST_KEY} random characters."
        )
    if limits().total_memory_bytes < limits().memory_bytes:
        warnings.append(
            f"All of a worker's calls together may hold {size_text(limits().total_memory_bytes)}, which is "
            "less than the limit for one. Use fewer --workers, or raise AIRSCRIPT_LIMIT_TOTAL_MEMORY_BYTES."
        )
    if host not in LOOPBACK and not settings.PUBLIC_URL:
        warnings.append("Set AIRSCRIPT_PUBLIC_URL, or browsers on other machines will be refused.")
    unset = [name for name in ("AIRSCRIPT_SECRET_KEY", "AIRSCRIPT_VAULT_KEYS") if not os.environ.get(name)]
    if unset and connection.vendor == "postgresql":
        warnings.append(
            f"This server reads keys from {settings.DATA_DIR}, which other machines do not share. "
            f"To run more than one, give each the same {' and '.join(unset)}."
        )
    for warning in filter(None, warnings):
        logger.warning(warning)


def _announce(host: str, port: int) -> None:
    from console.pages.accounts.first_run import setup_path
    from functions_app.models import User

    loopback = "[::1]" if ":" in host else "127.0.0.1"
    url = settings.PUBLIC_URL or f"http://{loopback}:{port}"
    store = settings.DATA_DIR if connection.vendor == "sqlite" else "PostgreSQL"
    print(f"AirScript Console listens on {host}:{port} and keeps its data in {store}")
    if User.objects.exists():
        print(f"Open {url}/", flush=True)
    else:
        print(f"Create the first admin at {url}{setup_path()}", flush=True)
