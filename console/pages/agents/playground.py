"""An agent's playground: the chat, and the streams that carry it on."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from typing import Any, NamedTuple

from asgiref.sync import async_to_sync, sync_to_async
from django.contrib import messages
from django.db import connections
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages.agents.overview import agent_context
from console.pages.run_form import argument_inputs
from console.pages.runs.blanked import blanked_in
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.calls import list_tools
from functions_app.actions.errors import ActionError, Invalid
from functions_app.actions.inputs import one_line, storable_text
from functions_app.actions.playground import conversation_of, find_chat, has_expired, resume_chat, start_chat
from functions_app.database import in_database
from functions_app.models import Agent, Chat, PlaygroundModel, Role, Run
from functions_app.models.playground import Entry
from functions_app.playground.entries import model_messages
from functions_app.playground.loop import Loop, stop_notice
from functions_app.queries.approvals import approvals_of
from functions_app.queries.runs import kept_runs

# What a stream does with the chat: let the model answer, or make a call by hand.
Work = Callable[[Loop], Coroutine[Any, Any, None]]


class Badge(NamedTuple):
    label: str
    tone: str
    icon: str


ASKED = Badge("Asked for approval", "accent", "hand-raised")
BADGES: dict[str, Badge] = {
    Run.Outcome.SUCCEEDED: Badge("Succeeded", "success", "check-circle"),
    Run.Outcome.TROUBLE: Badge("Upstream trouble", "warning", "exclamation-triangle"),
    Run.Outcome.FAILED: Badge("Failed", "danger", "x-circle"),
    Run.Outcome.RUNNING: Badge("In the background", "accent", "arrow-path"),
}


def playground(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    agent = get_agent(actor, slug)
    context = agent_context(agent)
    if actor.can_edit:
        chat = find_chat(actor, agent)
        if chat:
            context |= _chat_context(actor, chat, chat.entries)
        context |= {"model": PlaygroundModel.objects.first(), "stop_notice": stop_notice()}
        context |= _offer_context(actor, agent, chat)
    return render(request, "playground/page.html", context)


def offer(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    """Renders the functions on offer now, and the inputs of the chosen one."""
    actor.require(Role.EDITOR)
    agent = get_agent(actor, slug)
    chat = find_chat(actor, agent)
    context = _offer_context(actor, agent, chat, request.GET.get("name"))
    return render(request, "playground/offer.html", context)


@require_POST
def new(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    start_chat(actor, agent=slug, caller=request.POST.get("caller", "").strip())
    messages.success(request, "Started a new conversation.")
    return redirect(link(actor, "playground", slug))


@require_POST
async def say(request: HttpRequest, actor: Actor, slug: str) -> StreamingHttpResponse:
    chat = await _resume(request, actor, slug, text=request.POST.get("text", ""))
    work = None
    if "ask" in request.POST:
        work = Loop.let_model_answer
    return _respond(actor, chat, chat.entries[-1:], work)


@require_POST
async def retry(request: HttpRequest, actor: Actor, slug: str) -> StreamingHttpResponse:
    chat = await _resume(request, actor, slug)
    if not model_messages("", chat.entries):
        raise Invalid("There is nothing to answer yet. Type a message first.")
    return _respond(actor, chat, [], Loop.let_model_answer)


@require_POST
async def call(request: HttpRequest, actor: Actor, slug: str) -> StreamingHttpResponse:
    name = one_line(request.POST.get("name", ""), what="The function's name", max_length=64)
    arguments = storable_text(request.POST.get("arguments", "").strip() or "{}", what="The arguments' text")
    chat = await _resume(request, actor, slug)
    return _respond(actor, chat, [], lambda loop: loop.call_by_hand(name, arguments))


async def _resume(request: HttpRequest, actor: Actor, slug: str, text: str | None = None) -> Chat:
    # Signing the user in opened a connection in this request's thread, and the stream may last for long.
    await sync_to_async(connections.close_all)()
    conversation = request.POST.get("conversation", "")
    caller = request.POST.get("caller")
    if caller is not None:
        caller = caller.strip()
    return await in_database(
        resume_chat, actor, agent=slug, conversation=conversation, text=text, caller=caller
    )


def _respond(actor: Actor, chat: Chat, added: Sequence[Entry], work: Work | None) -> StreamingHttpResponse:
    lines = _updates(actor, chat, added, work)
    return StreamingHttpResponse(
        lines, content_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"}
    )


async def _updates(actor: Actor, chat: Chat, added: Sequence[Entry], work: Work | None) -> AsyncIterator[str]:
    """Does the work, and yields a line of JSON for each change. The work stops when the browser leaves."""
    # An approval may have been decided since the page showed it.
    asked = [entry for entry in chat.entries if _approval_id(entry)]
    yield await in_database(_update, actor, chat, [*asked, *added])
    if work is None:
        return
    shown: asyncio.Queue[Entry | None] = asyncio.Queue()
    task = asyncio.create_task(work(Loop(actor, chat, shown.put_nowait)))
    task.add_done_callback(lambda _: shown.put_nowait(None))
    try:
        while entry := await shown.get():
            yield await in_database(_update, actor, chat, [entry])
        await task
    except ActionError as error:
        yield json.dumps({"error": {"message": str(error)}}) + "\n"
    finally:
        task.cancel()


def _update(actor: Actor, chat: Chat, entries: Sequence[Entry]) -> str:
    context = {**_chat_context(actor, chat, entries), "actor": actor, "live": True}
    return json.dumps({"html": render_to_string("playground/update.html", context)}) + "\n"


def _chat_context(actor: Actor, chat: Chat, entries: Sequence[Entry]) -> dict[str, Any]:
    run_ids = [entry["result"]["run_id"] for entry in entries if "result" in entry]
    runs = {str(run.run_id): run for run in kept_runs(actor.service).filter(run_id__in=run_ids)}
    shown = [_with_run(actor, entry, runs) for entry in entries]
    conversation = conversation_of(actor, chat)
    return {
        "chat": chat,
        "conversation": conversation,
        "expired": has_expired(chat),
        "saved_values": conversation.variables.items(),
        "entries": _with_approvals(actor, shown),
    }


def _with_run(actor: Actor, entry: Entry, runs: dict[str, Run]) -> Entry:
    """Adds its badge to the entry of a call that was answered, and its run if the log still has that."""
    if "result" not in entry:
        return entry
    run = runs.get(entry["result"]["run_id"])
    entry = {**entry, "badge": _badge(entry, run)}
    if run is None:
        return entry
    blanked = blanked_in(run.result["reply"], actor, run.agent)
    return {**entry, "run": run, "outcome": {**run.result, "trace": run.trace}, "blanked": blanked}


def _badge(call: Entry, run: Run | None) -> Badge:
    """Says how a call stands. Its run knows better than its answer, if it went on in the background."""
    if run is None:
        return BADGES[Run.Outcome.SUCCEEDED if call["result"]["ok"] else Run.Outcome.FAILED]
    if any(event["type"] == "approval" for event in run.result["events"]):
        return ASKED
    return BADGES[run.outcome]


def _with_approvals(actor: Actor, entries: list[Entry]) -> list[Entry]:
    """Adds its approval to each event that asked for one, unless that is gone."""
    ids = [id for id in map(_approval_id, entries) if id]
    found = {str(each.approval_id): each for each in approvals_of(actor.service).filter(approval_id__in=ids)}
    return [{**entry, "approval": found.get(_approval_id(entry))} for entry in entries]


def _approval_id(entry: Entry) -> str:
    """Gives the id of the approval whose event this is, or a blank for any other entry."""
    if entry["kind"] != "event" or entry["event"]["type"] != "approval":
        return ""
    return str(entry["event"]["id"])


def _offer_context(actor: Actor, agent: Agent, chat: Chat | None, name: str | None = None) -> dict[str, Any]:
    if chat and has_expired(chat):
        # Listing its tools would start the conversation afresh.
        return {"agent": agent}
    conversation = caller = None
    if chat:
        conversation = chat.conversation
        caller = chat.caller or None
    found = async_to_sync(list_tools)(actor, agent=agent.slug, conversation=conversation, caller=caller)
    named = [definition for definition in found.definitions if definition.name == name]
    chosen = next(iter(named or found.definitions), None)
    inputs = argument_inputs(chosen.parameters) if chosen else []
    ended = chat is not None and conversation_of(actor, chat).ended
    return {"agent": agent, "offer": found, "ended": ended, "chosen": chosen, "inputs": inputs}


routes = [
    path("<slug:slug>/playground/", playground, name="playground"),
    path("<slug:slug>/playground/offer/", offer, name="playground_offer"),
    path("<slug:slug>/playground/new/", new, name="playground_new"),
    path("<slug:slug>/playground/say/", say, name="playground_say"),
    path("<slug:slug>/playground/retry/", retry, name="playground_retry"),
    path("<slug:slug>/playground/call/", call, name="playground_call"),
]
