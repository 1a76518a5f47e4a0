"""The host's side of `air.store`: judges what a function asks, and writes it into the timeline.

The values themselves are in the call's `Store`, which stores.py describes. store_secrets.py hides secrets.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from functions_app.airscript.surface import STORE_SCOPES
from functions_app.failures import CallFailure, over_limit
from functions_app.integrations.phones import is_withheld
from functions_app.json_types import Json
from functions_app.limits import limits, size_text
from functions_app.runtime.air_bridge import Unchecked
from functions_app.runtime.call import UNFINISHED, Call
from functions_app.runtime.callers import caller_key
from functions_app.runtime.heavy_work import is_small, make_way, size_of
from functions_app.runtime.helpers import kind_of
from functions_app.runtime.outputs import byte_size, plain_json
from functions_app.runtime.store_secrets import forbid_secrets, make_secret
from functions_app.runtime.stores import LARGEST_COUNT, Place, Stored
from functions_app.runtime.trace import Entry
from functions_app.runtime.values import is_name

MOST_OPERATIONS = 200
# Ten years, which also catches a Unix time that is given in place of a duration.
LONGEST_TTL = 3650 * 24 * 3600


class HostStore:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._store = call.effects.store

    async def get(self, key: Unchecked, default: Unchecked, scope: str) -> list[Json]:
        """Gives a list of the value, which is empty if there is none. The default stays in the sandbox."""
        self._count()
        place = self._place(key, scope)
        with self._traced("get", place, found=False) as entry:
            stored = await self._store.get(place)
            if stored is None:
                return []
            if stored.secret:
                entry.update(found=True, secret=True, value=await make_secret(self._call, stored.value))
            else:
                self._call.trace.update(entry, found=True, value=stored.value)
        # It is the event loop that hands the value to the sandbox.
        await make_way(self._call.input.tenant, size_of(stored.value, most=limits().store_value_bytes))
        return [stored.value]

    async def set(
        self,
        key: Unchecked,
        value: Unchecked,
        scope: str,
        ttl: Unchecked,
        if_absent: Unchecked,
        secret: Unchecked,
    ) -> bool:
        self._count()
        stored = await self._call.off_loop(
            partial(self._storable, value, bool(secret)), small=is_small(value)
        )
        # Before all else that can fail, so that the run hides it even then.
        marker = await make_secret(self._call, stored.value) if secret else None
        place = self._place(key, scope)
        ttl = _checked_ttl(ttl)
        if_absent = bool(if_absent)
        with self._traced("set", place, stored=False, if_absent=if_absent, ttl=ttl) as entry:
            if marker:
                entry.update(secret=True, value=marker)
            else:
                self._call.trace.update(entry, value=stored.value)
            was_stored = await self._store.set(place, stored, ttl=ttl, if_absent=if_absent)
            entry["stored"] = was_stored
        return was_stored

    async def increment(self, key: Unchecked, by: Unchecked, scope: str, ttl: Unchecked) -> float:
        self._count()
        place = self._place(key, scope)
        by = _checked_step(by)
        ttl = _checked_ttl(ttl)
        with self._traced("increment", place, by=by, value=None, ttl=ttl) as entry:
            count = await self._store.increment(place, by, ttl=ttl)
            entry["value"] = count
        return count

    async def delete(self, key: Unchecked, scope: str) -> None:
        self._count()
        place = self._place(key, scope)
        with self._traced("delete", place):
            await self._store.delete(place)

    def _count(self) -> None:
        self._call.spend_one("store operations", MOST_OPERATIONS)

    @contextmanager
    def _traced(self, operation: str, place: Place, **fields: object) -> Iterator[Entry]:
        """Adds an operation's entry, which keeps an `error` unless the block ends well."""
        trace = self._call.trace
        entry = trace.add("store", key=place.key, **fields)
        # Set directly, so that no secret can redact the console's own words.
        entry.update(operation=operation, scope=place.scope, error=UNFINISHED)
        try:
            yield entry
        except (CallFailure, TypeError, ValueError) as error:
            trace.update(entry, error=str(error))
            raise
        del entry["error"]

    def _place(self, key: object, scope: str) -> Place:
        text = _checked_key(key)
        self._call.placeholders.forbid(text, "be in a key of the store")
        forbid_secrets(self._call, text, "A key of the store", "Use a name for it, or a hash of it.")
        if scope not in STORE_SCOPES:
            raise ValueError('`scope` of air.store must be "agent", "service" or "caller".')
        if scope == "caller":
            return Place(scope, text, self._caller())
        return Place(scope, text)

    def _caller(self) -> str:
        caller = self._call.input.conversation.caller
        self._call.inputs["caller"] = caller
        if not caller or not caller.strip():
            raise CallFailure("refused", 'scope="caller" needs a caller, and this call has none.')
        key = caller_key(caller)
        if is_withheld(key):
            # All such callers would share one memory.
            raise CallFailure(
                "refused", 'scope="caller" needs a caller, and this one has withheld the number.'
            )
        return key

    def _storable(self, value: object, secret: bool) -> Stored:
        """Gives the value as the store takes it, unless it may not be stored."""
        if secret and not isinstance(value, str):
            raise TypeError(f"With `secret=True`, air.store.set takes text, not {kind_of(value)}.")
        plain = _checked_value(value)
        self._call.placeholders.forbid(plain, "be stored")
        if not secret:
            advice = "Store the secret under a key of its own, as text, with `secret=True`."
            forbid_secrets(self._call, plain, "A stored value", advice)
        return Stored(plain, secret)


def _checked_key(key: object) -> str:
    # An order's number makes the same key whether the model gave it as a number or as text.
    if isinstance(key, int) and not isinstance(key, bool):
        key = str(key)
    if not isinstance(key, str):
        raise TypeError(f"`key` of air.store must be text or a whole number, not {kind_of(key)}.")
    if not is_name(key):
        raise ValueError("A key of the store needs 1 to 200 printable characters.")
    return key


def _checked_value(value: object) -> Json:
    if isinstance(value, bytes):
        raise TypeError("The store keeps JSON, and bytes are none. Decode them, or use base64.")
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except ValueError:
        raise ValueError("The store keeps JSON, which has no NaN or infinity.") from None
    most = limits().store_value_bytes
    if byte_size(text) > most:
        raise over_limit(f"The function stored a value of more than {size_text(most)}, the limit for one.")
    plain = plain_json(value)
    # What came from the sandbox is well formed, so only its depth can make the copy differ.
    if plain != value:
        raise ValueError("This value is nested too deeply.")
    return plain


def _checked_ttl(ttl: object) -> float | None:
    if ttl is None:
        return None
    if isinstance(ttl, bool) or not isinstance(ttl, int | float):
        raise TypeError(f"`ttl` of air.store must be a number of seconds or None, not {kind_of(ttl)}.")
    if not 0 < ttl <= LONGEST_TTL:
        raise ValueError("`ttl` of air.store is a number of seconds, above 0 and up to ten years.")
    return ttl


def _checked_step(by: object) -> float:
    if isinstance(by, bool) or not isinstance(by, int | float):
        raise TypeError(f"`by` of air.store.increment must be a number, not {kind_of(by)}.")
    if not abs(by) <= LARGEST_COUNT:
        raise ValueError(f"`by` of air.store.increment must be finite, and at most {LARGEST_COUNT:,}.")
    return by
