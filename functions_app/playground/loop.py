"""The tool loop: ask the model, run what it calls, ask again. It holds no connection while it waits."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from functions_app.actions.actors import Actor
from functions_app.actions.calls import CallRequest, call_function, list_tools
from functions_app.actions.errors import ActionError
from functions_app.actions.playground import conversation_of, save_entries
from functions_app.database import in_database
from functions_app.formats.providers.tool_lists import export_tools
from functions_app.limits import limits
from functions_app.models import Chat, Run
from functions_app.models.playground import Entry, new_entry, new_id
from functions_app.playground.endpoint import Answer, Endpoint, ModelFailure, current_endpoint
from functions_app.playground.entries import history, model_messages, with_result
from functions_app.runtime.values import Message

SILENT = "The function ended without a reply, so the model was not asked again."


class Loop:
    """Carries a chat on. `show` gets each entry as it happens, and a call's again when it has ended."""

    def __init__(self, actor: Actor, chat: Chat, show: Callable[[Entry], None]) -> None:
        self._actor = actor
        self._chat = chat
        self._show = show

    async def let_model_answer(self) -> None:
        """Gives the model turns until it has nothing more to do, fails or reaches the limit."""
        try:
            for _ in range(limits().playground_turns):
                if not await self._model_turn():
                    return
        except ModelFailure as failure:
            await self._add(new_entry("notice", level="danger", text=str(failure)))
        except asyncio.CancelledError:
            # A new conversation may have replaced this one, which then needs no notice.
            with suppress(ActionError):
                await asyncio.shield(self._save(stop_notice()))
            raise
        else:
            text = f"The model was stopped after {limits().playground_turns} turns in a row, the limit."
            await self._add(new_entry("notice", level="warning", text=text))

    async def call_by_hand(self, name: str, arguments: str) -> None:
        await self._call(new_entry("call", name=name, arguments=arguments, turn=new_id(), by_hand=True))

    async def _model_turn(self) -> bool:
        """Asks the model once and runs what it calls. Says whether it gets another turn."""
        endpoint = await in_database(current_endpoint)
        answer = await self._ask(endpoint)
        another_turn = False
        for entry in _entries_of(answer, endpoint):
            if entry["kind"] == "assistant":
                await self._add(entry)
                continue
            another_turn |= await self._call(entry)
            conversation = await in_database(conversation_of, self._actor, self._chat)
            if conversation.ended:
                return False
        _require_usable(answer)
        if not another_turn and _leaves_user_waiting(self._chat.entries[-1]):
            await self._add(new_entry("notice", level="warning", text=SILENT))
        return another_turn

    async def _ask(self, endpoint: Endpoint) -> Answer:
        chat = self._chat
        # The SDK is slow to import, so that waits until it is needed, and stays off the event loop.
        completions = await asyncio.to_thread(import_module, "functions_app.playground.completions")
        offer = await list_tools(
            self._actor, agent=chat.agent.slug, conversation=chat.conversation, caller=chat.caller or None
        )
        messages = model_messages(offer.instructions, chat.entries, model=endpoint.mark)
        tools = export_tools(offer.definitions, "openai-chat")
        answer: Answer = await completions.ask(endpoint, messages, tools)
        return answer

    async def _call(self, call: Entry) -> bool:
        """Runs a call and adds its entries. Says whether the outcome gives the model another turn."""
        said: list[Entry] = []

        def deliver(message: Message) -> None:
            entry = new_entry("message", message=message.as_json())
            said.append(entry)
            self._show(entry)

        await self._add(call)
        try:
            result = await call_function(self._actor, self._request(call), deliver=deliver)
        finally:
            # The user has read these, even if the call was then stopped.
            await asyncio.shield(self._save(*said))
        ended = with_result(call, result)
        events = [new_entry("event", event=event) for event in result["events"]]
        await self._add(ended, *events)
        return bool(ended["result"]["another_turn"])

    def _request(self, call: Entry) -> CallRequest:
        return CallRequest(
            agent=self._chat.agent.slug,
            name=call["name"],
            arguments=call["arguments"],
            source=Run.Source.PLAYGROUND,
            conversation=self._chat.conversation,
            caller=self._chat.caller or None,
            history=history(self._chat.entries),
        )

    async def _add(self, *entries: Entry) -> None:
        await self._save(*entries)
        for entry in entries:
            self._show(entry)

    async def _save(self, *entries: Entry) -> None:
        if entries:
            await in_database(save_entries, self._actor, chat=self._chat, entries=entries)


def stop_notice() -> Entry:
    return new_entry("notice", level="warning", text="Stopped before the model had finished.", retry=True)


def _entries_of(answer: Answer, endpoint: Endpoint) -> list[Entry]:
    """Makes the entries of one turn: its text, and then its calls."""
    turn = new_id()
    entries = []
    if answer.text:
        entries.append(new_entry("assistant", text=answer.text, turn=turn, extras={"model": endpoint.mark}))
    for call in answer.calls:
        extras = {"model": endpoint.mark, "call": call.extras}
        entries.append(new_entry("call", name=call.name, arguments=call.arguments, turn=turn, extras=extras))
    if entries:
        entries[0]["extras"]["message"] = answer.extras
    if entries and answer.cut_off and not answer.lost_call:
        entries[0]["cut_off"] = answer.cut_off
    return entries


def _leaves_user_waiting(last: Entry) -> bool:
    """Says whether a turn that ends with this entry has given the user no answer."""
    if last["kind"] == "message":
        return bool(last["message"]["kind"] == "interim")
    if last["kind"] == "event":
        return bool(last["event"]["type"] == "step")
    return bool(last["kind"] == "call")


def _require_usable(answer: Answer) -> None:
    if answer.lost_call:
        raise ModelFailure(f"{answer.cut_off} It ended inside a call, so none of its calls was made.")
    if answer.text or answer.calls:
        return
    if answer.cut_off:
        raise ModelFailure(f"{answer.cut_off} It had no text and no call yet.")
    raise ModelFailure("The model's answer was empty: no text and no call.")
