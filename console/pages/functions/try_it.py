"""Try it: one run of the editor's text, the approvals that it asks for, and its wait in the background."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass
from time import monotonic

from asgiref.sync import sync_to_async
from django.core import signing
from django.db import connections
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from console.links import link
from console.pages import workbench
from console.pages.functions.editor_context import refused
from console.pages.run_form import typed_values
from console.pages.runs.blanked import blanked_in
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.actions.rehearsals import EarlierTries, rehearse
from functions_app.database import in_database
from functions_app.formats.function.pair import Pair, PairReport
from functions_app.formats.service.folder import digest_of
from functions_app.json_types import JsonObject
from functions_app.limits import limits
from functions_app.queries.libraries import check_in, services_trying
from functions_app.runtime.found_credentials import logged_result
from functions_app.runtime.records import Recorded
from functions_app.runtime.reports import new_report, write_reports
from functions_app.runtime.values import CallResult

RUN_SALT = "editor run"
APPROVAL_SALT = "editor approval"
# Between two reports of progress, which also keep a proxy from giving up.
PAUSE_SECONDS = 1
CHANGED_SINCE = "Not run. The text or its inputs have changed since it asked. Press Run to start again."


@require_POST
async def run(request: HttpRequest, actor: Actor, name: str) -> HttpResponseBase:
    """Runs the editor's text once, unsaved, and shows the result."""
    pair = Pair(name, **workbench.posted_files(request, ("code", "definition")))
    earlier = _posted_approval(request, pair)
    if earlier is None:
        return workbench.panels_response(request, {}, {}, refusal=CHANGED_SINCE)
    attempt = _Try(request, actor, pair, earlier)
    # This request's thread opened a connection to sign the user in; the call may wait for long.
    await sync_to_async(connections.close_all)()
    early: asyncio.Future[CallResult] = asyncio.get_running_loop().create_future()
    task = asyncio.create_task(attempt.call(early))
    try:
        await asyncio.wait([task, early], return_when=asyncio.FIRST_COMPLETED)
    except asyncio.CancelledError:
        await _stop(task)
        raise
    if not task.done() and "can_stream" in request.POST:
        lines = (json.dumps(answer) + "\n" async for answer in attempt.answers(task, early.result()))
        headers = {"X-Accel-Buffering": "no"}
        return StreamingHttpResponse(lines, content_type="application/x-ndjson", headers=headers)
    try:
        result = await task
    except Invalid as refusal:
        return await sync_to_async(_not_run)(request, actor, pair, refusal)
    context = await attempt.context(result)
    return workbench.panels_response(request, {"result": "editor/tried.html"}, context, show="result")


@dataclass(frozen=True)
class _Try:
    request: HttpRequest
    actor: Actor
    pair: Pair
    earlier: EarlierTries

    async def call(self, early: asyncio.Future[CallResult]) -> CallResult:
        """Runs the text to its end. `early` gets the model's answer if it goes on in the background."""
        fields = self.request.POST
        return await rehearse(
            self.actor,
            pair=self.pair,
            arguments=fields.get("arguments"),
            agent=fields.get("agent", ""),
            caller=fields.get("caller"),
            typed_values=typed_values(self.request),
            send_mail="send_mail" in fields,
            earlier=self.earlier,
            on_early=early.set_result,
        )

    async def answers(self, task: asyncio.Task[CallResult], early: CallResult) -> AsyncIterator[JsonObject]:
        """Yields the early reply with the time that has passed, and at last the result."""
        started = monotonic()
        context = {"early_reply": early.reply, "most_seconds": limits().background_seconds}
        try:
            yield {"panels": {}, "show": "result"}
            while not task.done():
                yield self._panel("editor/tried.html#waiting", {**context, "seconds": monotonic() - started})
                await asyncio.wait([task], timeout=PAUSE_SECONDS)
        finally:
            await _stop(task)
        yield self._panel("editor/tried.html", await self.context(task.result()))

    async def context(self, result: CallResult) -> dict[str, object]:
        agent = self.request.POST.get("agent", "")
        typed = typed_values(self.request)
        # The page holds the run for `keep_as_test`, signed, since a run on the platform is in no log.
        recorded = Recorded(result.arguments, result.inputs, logged_result(result), result.trace)
        return {
            "result": result,
            "is_try": True,
            "agent": agent,
            "blanked": await in_database(blanked_in, result.reply, self.actor, agent, typed),
            "code_file": f"{self.pair.name}.py",
            "keep_url": link(self.actor, "keep_as_test", self.pair.name),
            "recorded": signing.dumps(
                [asdict(recorded), code_digest(self.pair)], salt=RUN_SALT, compress=True
            ),
            **self._both_answers(result),
        }

    def _both_answers(self, result: CallResult) -> dict[str, str]:
        """Gives what Approve and run posts, and what a decline would add to the model's instructions."""
        if result.question is None:
            return {}
        approval = [asdict(self.earlier.approving(result)), _inputs_digest(self.request, self.pair)]
        report = new_report(result.run_id, self.pair.name, "declined", asked=result.question.text)
        return {
            "approval": signing.dumps(approval, salt=APPROVAL_SALT, compress=True),
            "if_declined": write_reports([report]),
        }

    def _panel(self, template: str, context: dict[str, object]) -> JsonObject:
        return {"panels": {"result": render_to_string(template, context, self.request)}}


async def _stop(task: asyncio.Task[CallResult]) -> None:
    """Ends a try whose page has left, and waits until it is in the log."""
    task.cancel()
    await asyncio.wait([task])


def _posted_approval(request: HttpRequest, pair: Pair) -> EarlierTries | None:
    """Reads what Approve and run carries. Gives None if that was approved for another call than this."""
    if "approval" not in request.POST:
        return EarlierTries()
    try:
        fields, digest = signing.loads(request.POST["approval"], salt=APPROVAL_SALT)
    except signing.BadSignature:
        return None
    if digest != _inputs_digest(request, pair):
        return None
    return EarlierTries(**fields)


def _inputs_digest(request: HttpRequest, pair: Pair) -> str:
    inputs = [request.POST.get(name, "") for name in ("arguments", "agent", "caller")]
    return digest_of(ascii((code_digest(pair), inputs)))


def code_digest(pair: Pair) -> str:
    return digest_of(ascii((pair.code, pair.definition)))


def posted_run(request: HttpRequest) -> tuple[Recorded, str]:
    """Gives the run that a result's button carries, and the digest of the code that made it."""
    try:
        fields, digest = signing.loads(request.POST.get("value", ""), salt=RUN_SALT)
    except (signing.BadSignature, ValueError):
        raise Invalid("That run can no longer be read. Run the function again.") from None
    return Recorded(**fields), digest


def check_as_editor(actor: Actor, pair: Pair) -> PairReport:
    """Checks the text as the editor does: a global on trial with the libraries that its services run."""
    return check_in(actor.scope, pair, services_trying(actor.scope, pair))


def _not_run(request: HttpRequest, actor: Actor, pair: Pair, refusal: Invalid) -> HttpResponse:
    return refused(request, actor, pair, check_as_editor(actor, pair), f"Not run. {refusal}")
