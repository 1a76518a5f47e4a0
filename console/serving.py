"""Running uvicorn until it is told to stop, and then until its calls have finished."""

import gc
import math
import multiprocessing
import os
import shutil
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module

import uvicorn
from django.conf import settings
from uvicorn.supervisors import Multiprocess

from console.body_limit import Application
from functions_app.limits import limits

# Beyond the limit for one call, for recording it and answering.
GRACE_SECONDS = 5
# Longer than clients and proxies keep an idle connection, so that no call crosses with its closing.
KEEP_ALIVE_SECONDS = 75


class Supervisor(Multiprocess):
    def terminate_all(self) -> None:
        # While any process keeps the port open, a proxy waits on it instead of trying the next server.
        for listener in self.sockets:
            listener.close()
        super().terminate_all()


def serve_on(listener: socket.socket, workers: int) -> None:
    config = uvicorn.Config(
        "console.serving:load_application",
        factory=True,
        workers=workers,
        lifespan="on",
        ws="none",
        # Django's settings set up the log. Addresses stay out of it, since some hold tokens.
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        timeout_graceful_shutdown=math.ceil(limits().call_seconds) + GRACE_SECONDS,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        callback_notify=_stop_if_orphaned,
        timeout_notify=0,
    )
    with reporting_keys(server_name(listener)):
        if workers > 1:
            Supervisor(config, [listener]).run()
        else:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])


def server_name(listener: socket.socket) -> str:
    return f"{socket.gethostname()}:{listener.getsockname()[1]}"


@contextmanager
def reporting_keys(server: str) -> Iterator[None]:
    """Keeps telling the other servers which vault keys this one has.

    Not among the workers' jobs: if one of those held it up, a rotation would take this server for dead.
    """
    from console.housekeeping import Housekeeping, Job
    from vault.holders import REPORT_SECONDS, report_keys

    job = Job("report keys", partial(report_keys, server), every_seconds=REPORT_SECONDS, leased=False)
    housekeeping = Housekeeping([job])
    housekeeping.start()
    try:
        yield
    finally:
        housekeeping.stop()


def load_application() -> Application:
    """Loads the application and all its pages. uvicorn calls this in each worker."""
    from console.asgi import application

    import_module(settings.ROOT_URLCONF)
    # The garbage collector would otherwise walk all the loaded code every few requests, for 100 ms or more.
    gc.collect()
    gc.freeze()
    # After each read or write, the event loop may wait this long for a computing thread. The default is 5 ms.
    sys.setswitchinterval(0.001)
    return application


async def _stop_if_orphaned() -> None:
    """Stops a worker whose server was killed, as it would keep the port. uvicorn calls this each second."""
    supervisor = multiprocessing.parent_process()
    if supervisor and not supervisor.is_alive():
        signal.raise_signal(signal.SIGTERM)


def exit_on_sigterm() -> None:
    """Makes SIGTERM an ordinary exit. uvicorn raises it again once stopped, which would skip cleaning up."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))


@contextmanager
def metrics_folder(server: str) -> Iterator[None]:
    """Keeps a folder for the workers' metrics while the server runs.

    Enter it before anything imports prometheus_client, which looks for the variable only then.
    """
    folder = settings.DATA_DIR / f"metrics-{server}"
    shutil.rmtree(folder, ignore_errors=True)
    if settings.METRICS_TOKEN:
        folder.mkdir()
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
