"""`airscript serve`: prepares the data folder and serves the console."""

import argparse
import socket
import sys

import uvicorn
from django.conf import settings

from console.cli import UsageError
from console.startup import prepare_data, start_django

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    parser.add_argument("--workers", type=int, default=1, help="server processes (default: %(default)s)")


def main(options: argparse.Namespace) -> int:
    if options.workers < 1:
        raise UsageError("--workers must be 1 or more.")
    start_django()
    with _listen(options.host, options.port) as listener:
        prepare_data()
        _announce(options.host, listener.getsockname()[1])
        uvicorn.run(
            "console.asgi:application",
            fd=listener.fileno(),
            workers=options.workers,
            lifespan="off",
            ws="none",
            log_level="warning",
            server_header=False,
        )
    return 0


def _listen(host: str, port: int) -> socket.socket:
    """Before the link is printed, so that it works from then on."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise UsageError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --port or --host."
        ) from None
    # uvicorn takes an inherited socket for a Unix one and would leave Nagle's delay on.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(host: str, port: int) -> None:
    from console.pages.first_run import setup_path
    from functions_app.models import User
    from vault.store import LOST_KEY, ensure_key

    url = settings.PUBLIC_URL or f"http://{'[::1]' if ':' in host else '127.0.0.1'}:{port}"
    if host not in LOOPBACK and not settings.PUBLIC_URL:
        print("Set AIRSCRIPT_PUBLIC_URL, or browsers on other machines will be refused.", file=sys.stderr)
    if not ensure_key():
        print(f"{LOST_KEY} Until then, calls that need a secret fail.", file=sys.stderr)
    print(f"AirScript Console keeps its data in {settings.DATA_DIR}")
    if User.objects.exists():
        print(f"Open {url}/", flush=True)
    else:
        print(f"Create the first admin at {url}{setup_path()}", flush=True)
