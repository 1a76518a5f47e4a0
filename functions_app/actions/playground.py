"""Setting the playground's model, and keeping each user's chat with an agent."""

import re
from collections.abc import Sequence

from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.audited_values import audited_value, withhold_secrets
from functions_app.actions.conversations import get_conversation, save_conversation
from functions_app.actions.errors import Conflict, Forbidden, Invalid, NotFound
from functions_app.actions.expiry import oldest_kept_conversation
from functions_app.actions.inputs import one_line, storable_text
from functions_app.formats.schema.json_source import JsonSource
from functions_app.json_types import JsonObject
from functions_app.models import Agent, Chat, PlaygroundModel, Role
from functions_app.models.playground import Entry, new_entry, new_id
from functions_app.outbound.urls import BadUrl, wire_url
from functions_app.runtime.outputs import plain_json, storable
from functions_app.runtime.values import Conversation
from vault.store import VaultError, discard, store

MOST_ENTRIES = 500
REPLACED = "This conversation has expired, or another tab has started a new one. Reload the page."
EXPIRED = "This conversation has expired, and its step and saved values with it. Start a new one."
EXTRA_FIELDS_BYTES = 16 * 1024
# The request fields that an admin cannot set, and why.
OWN_FIELDS = {
    "model": "it has its own field above",
    "messages": "the console sends the chat",
    "tools": "the console sends the agent's functions",
    "stream": "the console reads each answer whole",
    "stream_options": "the console reads each answer whole",
}


def set_model(
    actor: Actor,
    *,
    base_url: str,
    model: str,
    key: str = "",
    remove_key: bool = False,
    extra_fields: str = "",
) -> bool:
    """Sets the playground's model, and says whether a stored key was dropped.

    A blank key keeps the stored one, unless the URL changes: a key must not go to another server.
    `extra_fields` is the text of a JSON object, or blank.
    """
    with actor.writing(Role.PLATFORM_ADMIN):
        setting = PlaygroundModel.objects.first() or PlaygroundModel(pk=1)
        base_url = _base_url(base_url)
        has_only_stored_key = setting.secret_id is not None and not key
        dropped = has_only_stored_key and (remove_key or base_url != setting.base_url)
        replaced = {"old_model": setting.model, "old_base_url": audited_value("url", setting.base_url)}
        old_fields = setting.extra_fields
        setting.extra_fields = _extra_fields(extra_fields)
        setting.base_url = base_url
        setting.model = one_line(model, what="The model", max_length=200)
        if dropped:
            setting.secret = None
            discard(setting.vault_owner)
        if key:
            _store_key(setting, key)
            withhold_secrets(None, [key])
        setting.save()
        actor.audit(
            "playground_model.set",
            setting.model,
            model=setting.model,
            base_url=audited_value("url", base_url),
            key_changed=dropped or bool(key),
            extra_fields=_audited_fields(setting.extra_fields),
            extra_fields_changed=setting.extra_fields != old_fields,
            **replaced,
        )
        return dropped


def remove_model(actor: Actor) -> None:
    with actor.writing(Role.PLATFORM_ADMIN):
        for setting in PlaygroundModel.objects.all():
            actor.audit("playground_model.remove", setting.model)
            setting.delete()
        discard(PlaygroundModel.vault_owner)


def find_chat(actor: Actor, agent: Agent) -> Chat | None:
    return agent.chats.filter(user=actor.user).first()


def conversation_of(actor: Actor, chat: Chat) -> Conversation:
    """Gives the chat's conversation, or an empty one if that has expired."""
    try:
        return get_conversation(actor, agent=chat.agent.slug, id=chat.conversation)
    except NotFound:
        return Conversation(chat.conversation, chat.caller or None)


def has_expired(chat: Chat) -> bool:
    """Says whether the chat has outlived its conversation. To go on would start that afresh, in step 1."""
    oldest = oldest_kept_conversation()
    is_kept = chat.agent.conversations.filter(name=chat.conversation, used_at__gte=oldest).exists()
    return bool(chat.entries) and (chat.used_at < oldest or not is_kept)


def start_chat(actor: Actor, *, agent: str, caller: str = "") -> Chat:
    """Replaces the user's chat with an empty one in a new conversation."""
    if actor.user is None:
        raise Forbidden("The playground is for signed-in users.")
    with actor.writing():
        owner = get_agent(actor, agent)
        conversation = f"playground-{new_id()}"
        save_conversation(actor, agent=agent, id=conversation, caller=caller or None)
        owner.chats.filter(user=actor.user).delete()
        return owner.chats.create(user=actor.user, conversation=conversation, caller=caller)


def resume_chat(
    actor: Actor, *, agent: str, conversation: str, text: str | None = None, caller: str | None = None
) -> Chat:
    """Gives the chat that a page shows, with the user's `text` added, or says why it cannot go on.

    A blank `conversation` comes from a page that shows no chat yet, and starts one.
    `caller` counts only while the chat is empty.
    """
    with actor.writing():
        chat = find_chat(actor, get_agent(actor, agent))
        current = chat.conversation if chat else ""
        if current != conversation:
            raise Conflict(REPLACED)
        if chat is None or (not chat.entries and caller not in (None, chat.caller)):
            chat = start_chat(actor, agent=agent, caller=caller or "")
        if has_expired(chat):
            raise Conflict(EXPIRED)
        if conversation_of(actor, chat).ended:
            raise Conflict("This conversation has ended. Start a new one.")
        if len(chat.entries) >= MOST_ENTRIES:
            raise Invalid(
                f"This chat has reached {MOST_ENTRIES} entries, the limit. Start a new conversation."
            )
        # Using the chat keeps its conversation, and renews that of an empty chat.
        save_conversation(actor, agent=agent, id=chat.conversation, caller=chat.caller or None)
        if text is not None:
            save_entries(actor, chat=chat, entries=[_user_entry(text)])
        return chat


def save_entries(actor: Actor, *, chat: Chat, entries: Sequence[Entry]) -> None:
    """Adds entries or replaces those with the same id, and keeps what another tab has added."""
    with actor.writing():
        stored = Chat.objects.select_for_update().filter(pk=chat.pk, conversation=chat.conversation).first()
        if stored is None:
            raise Conflict(REPLACED)
        by_id = {entry["id"]: entry for entry in [*stored.entries, *entries]}
        chat.entries = list(by_id.values())
        chat.save(update_fields=["entries", "used_at"])


def _user_entry(text: str) -> Entry:
    if not text.strip():
        raise Invalid("Type a message first.")
    text = storable_text(text, what="The message")
    return new_entry("user", text=text.replace("\r\n", "\n").strip())


def _base_url(text: str) -> str:
    try:
        url = wire_url(text)
    except BadUrl:
        raise Invalid("The URL must be a whole address, such as https://api.example.com/v1.") from None
    if url.user or url.password or url.query_string:
        raise Invalid("The URL cannot hold a user name, a password or a ? part. A key has its own field.")
    # Providers' docs often show the whole route, to which the SDK would add its end again.
    base = str(url).rstrip("/").removesuffix("/chat/completions")
    return one_line(base, what="The URL", max_length=2000)


def _extra_fields(text: str) -> JsonObject:
    text = storable_text(text, what="The extra fields' text", max_bytes=EXTRA_FIELDS_BYTES)
    source = JsonSource(text if text.strip() else "{}", file="Extra request fields")
    if source.problems:
        problem = source.problems[0]
        raise Invalid(f"{problem.file}, line {problem.line}, column {problem.column}: {problem.message}")
    fields = source.value
    if not isinstance(fields, dict):
        raise Invalid('The extra fields must be one JSON object, such as {"reasoning_effort": "none"}.')
    if plain_json(fields, storable) != fields:
        raise Invalid("The extra fields hold a NUL character, which cannot be stored.")
    for name, reason in OWN_FIELDS.items():
        if name in fields:
            raise Invalid(f'The extra fields cannot set "{name}": {reason}.')
    return fields


def _audited_fields(fields: JsonObject) -> list[str]:
    """Names the fields for the audit log. Any value may be a credential, and entries never expire."""
    return [audited_value("field", name) for name in fields]


def _store_key(setting: PlaygroundModel, key: str) -> None:
    if not re.fullmatch(r"[!-~]{1,4000}", key):
        raise Invalid("The key holds a space or a character that no key has. Copy just the key again.")
    try:
        setting.secret = store(setting.vault_owner, key)
    except VaultError as error:
        raise Invalid(str(error)) from None
