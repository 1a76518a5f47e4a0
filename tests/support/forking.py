"""`airscript` in a process of its own that starts quickly, as the fork of one that has done the imports.

Importing is most of a command's time. What is imported here must not read a setting while it is imported,
since each fork gets its environment afterwards. Django is set up in the fork, which also ends as any Python
does. Give a `Console` its `command` for a start from nothing.
"""

import gc
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from multiprocessing.connection import Connection, Pipe

from tests.support.paths import ROOT

IMPORTED_AHEAD = [
    "django.core.management.commands.migrate",
    "django.test",
    "fido2.server",
    "mcp.server.streamable_http_manager",
    "requests",
    "uvicorn",
    "functions_app.formats.service.agent_checks",
    "functions_app.runtime.pipeline",
    "functions_app.runtime.script",
]


class Forked:
    """As much of a `subprocess.Popen` as tests need, with its output on a pipe."""

    def __init__(self, arguments, *, env, cwd, stderr):
        self.args, self.returncode = [str(argument) for argument in arguments], None
        self._reports, theirs = Pipe()
        reading, writing = os.pipe()
        socket.send_fds(_parent()[1], [b"!"], [theirs.fileno(), writing, stderr.fileno()])
        theirs.close()
        os.close(writing)
        self.stdout = os.fdopen(reading, encoding="utf-8")
        self._reports.send((self.args, env, cwd))
        self.pid = self._reports.recv()

    def poll(self):
        if self.returncode is None and self._reports.poll():
            self.returncode = self._reports.recv()
        return self.returncode

    def wait(self, timeout=None):
        if self.returncode is None and not self._reports.poll(timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def communicate(self, timeout=None):
        """For a process that prints little, since it waits for the end before it reads."""
        self.wait(timeout)
        return self.stdout.read(), None

    def send_signal(self, number):
        if self.poll() is None:
            # It may have ended since.
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def run_forked(arguments, *, env, cwd):
    """Like `subprocess.run`, with both outputs as text."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as errors:
        process = Forked(arguments, env=env, cwd=cwd, stderr=errors)
        output = process.stdout.read()
        process.wait()
        errors.seek(0)
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors.read())


@cache
def _parent():
    """Starts the process that forks. It ends when its socket closes, so with this one."""
    ours, theirs = socket.socketpair()
    # Not the variables of whichever test comes first.
    env = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
    with theirs:
        command = [sys.executable, "-m", __name__]
        return subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE, env=env, cwd=ROOT), ours


def _import_ahead():
    for name in IMPORTED_AHEAD:
        import_module(name)
    # The real number takes half a second for each new password and each sign-in.
    import_module("django.contrib.auth.hashers").PBKDF2PasswordHasher.iterations = 1000
    gc.freeze()


def _fork_for_each_request():
    """Returns only in a fork, with the descriptors that came with its request."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=os.dup(0)) as requests:
        while descriptors := socket.recv_fds(requests, 1, 3)[1]:
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return descriptors
            for descriptor in descriptors:
                os.close(descriptor)
    sys.exit()


def _become_the_command(channel, stdout, stderr):
    """Forks once more, since only its parent learns how a process ended."""
    with Connection(channel) as reports:
        arguments, env, cwd = reports.recv()
        if pid := os.fork():
            os.close(stdout)
            reports.send(pid)
            reports.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            os._exit(0)
    for standard, descriptor in enumerate([os.open(os.devnull, os.O_RDONLY), stdout, stderr]):
        os.dup2(descriptor, standard)
        os.close(descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = arguments
    runpy.run_module("console", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _import_ahead()
    _become_the_command(*_fork_for_each_request())
