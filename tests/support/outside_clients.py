"""Runs Python in the environment that has other people's clients and SDKs: see tests/clients/."""

import os
import subprocess

from tests.support.live import require
from tests.support.paths import ROOT

PYTHON = ROOT / ".venv" / "clients" / "bin" / "python"


def run_client(*arguments, input=None, env=None):
    """Runs that Python with these arguments, and gives what it printed. A failure shows its errors."""
    require(PYTHON.exists(), "the clients' environment, which `make test` installs")
    # Nothing is inherited, so that no key, proxy or tracing setting of this machine reaches a client.
    environment = {"PATH": os.environ["PATH"], **(env or {})}
    done = subprocess.run(
        [PYTHON, *arguments], input=input, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
