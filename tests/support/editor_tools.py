"""Ruff and mypy, run in a service's folder as its author would run them."""

import os
import subprocess
import sys


def run_tool(folder, *command):
    """Gives the exit status and the output."""
    # Nothing of this project may be in reach but what the folder holds.
    environment = {
        name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "MYPYPATH")
    }
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=folder, env=environment, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def assert_accepted(folder):
    for command in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]):
        status, output = run_tool(folder, *command)
        assert status == 0, output
