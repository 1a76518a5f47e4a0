"""Calls that wait until a test lets them go on, and a look at the processes that run them."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

import pytest

from functions_app.airscript.sandbox.workers import Worker
from functions_app.outbound.http import HttpResponse
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.values import CallInput
from tests.support.calling import tool

FINE = "air.reply_to_llm('fine')"
GET = "await air.http_get('http://127.0.0.1/')"
POST = "await air.http_post('http://127.0.0.1/')"
WAITING = f"air.reply_to_llm({GET})"
SPINNING = "while True: pass"

needs_proc = pytest.mark.skipif(not os.access("/proc/self/statm", os.R_OK), reason="needs /proc")


class HeldRequests:
    def __init__(self):
        self.count = 0
        self.released = asyncio.Event()

    async def answer(self, request):
        self.count += 1
        await self.released.wait()
        return HttpResponse(200, {}, "fine")

    def start(self, body, tenant=""):
        call_input = CallInput({}, tenant=tenant)
        return asyncio.create_task(run_call(tool(body), call_input, Effects(request=self.answer)))


class Sessions:
    """Notes the process of each session that is opened. A call opens one more after each park."""

    def __init__(self, monkeypatch):
        self.pids = []
        self._workers = set()
        open_session = Worker.open

        async def watched(worker, *settings):
            session = await open_session(worker, *settings)
            self.pids.append(worker.pid)
            self._workers.add(worker)
            return session

        monkeypatch.setattr(Worker, "open", watched)

    @property
    def open(self):
        return sum(worker._session is not None for worker in self._workers)


def is_running(pid):
    with suppress(OSError):
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
        return state != "Z"
    return False
