"""The sandbox's side of `air`, and the lines that call `run` with it.

Lists and dicts leave the sandbox as JSON text made inside it. As objects, their shared references would
dodge its memory limit and unfold on the host.

Each exchange with the host is a large part of a short run's cost. So short replies, which can neither fail
nor matter before the function ends, are held in the sandbox and leave with the program's output.
"""

import json
from typing import Any, TypeVar

from functions_app.airscript.sandbox import CALL_HOST, START_HOST
from functions_app.airscript.sandbox.errors import OverLimit, ScriptError
from functions_app.airscript.supplied import HOST_MODULE
from functions_app.airscript.surface import MEMBERS, Member
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits, size_text

Text = TypeVar("Text", bound=str | bytes)

# The names under which a program gets its inputs.
ATTRIBUTES = "_host_attributes"
LONGEST = "_host_longest"
ROOM = "_host_room"
# Replies of this many characters in all are held. That is too few to nest deeper than the host can read.
HELD_CHARACTERS = 1500
# More than any held character takes up in the reply, so that what is held never breaks the reply's limit.
BYTES_PER_CHARACTER = 16
# The lists and dicts in one argument. Building them holds up every other call, since the JSON parser
# keeps the interpreter's lock.
MOST_CONTAINERS = 50_000
MEDDLED = "The function used a name that starts with _host_. Those belong to the sandbox."

# Goes before the function's code, which may have a `list` or a `type` of its own.
PREAMBLE = f"""\
import json as _host_json
_host_list = list
_host_len = len
_host_held = []
def _host_plain(value, type=type, str=str):
    kind = type(value).__name__.split(".")[-1]
    if kind in ("datetime", "date", "time"):
        return value.isoformat()
    if kind in ("set", "frozenset", "range", "dict_keys", "dict_values", "dict_items"):
        return _host_list(value)
    return str(value)
def _host_pack(value, isinstance=isinstance, texts=(str, bytes)):
    if value is None:
        return None
    as_is = isinstance(value, texts)
    text = value if as_is else _host_json.dumps(value, default=_host_plain, ensure_ascii=False)
    if _host_len(text) > {LONGEST}:
        text = text[:{LONGEST} + 1]
    return text if as_is else [text]
"""

# Follows the preamble where a supplied module needs the host. A module cannot see the ways out for itself.
HOST_FOR_MODULES = f"""\
import {HOST_MODULE} as _host_module
_host_module.call = lambda name, *arguments: {CALL_HOST}(name, *[_host_pack(each) for each in arguments])
"""

# The members that do more than hand their arguments to the host.
_BODIES = {
    "gather": "import asyncio; return _host_list(await asyncio.gather(*awaitables))",
    "get_config": f"return {CALL_HOST}('get_config', _host_pack(name), _host_pack(default is not None))"
    " or default",
    "reply_to_llm": f"""
        global {ROOM}
        message = _host_pack(message)
        {ROOM} -= _host_len(f'{{message}}') + 1
        _host_held.append(message)
        while {ROOM} < 0 and _host_held:
            {CALL_HOST}('reply_to_llm', _host_held.pop(0))""",
}
# The members whose bodies never ask the host.
SANDBOX_ONLY = ("gather",)


def members_used(code: str) -> list[Member]:
    """Lists the members that the code can reach. Every call parses its program anew, so it gets no others."""
    may_compute_names = "getattr" in code or "hasattr" in code
    return [member for name, member in MEMBERS.items() if may_compute_names or name in code]


def driver_for(members: list[Member]) -> str:
    """Writes the source that follows a function's own and calls its `run`. `outcome_of` reads its value."""
    is_concurrent = MEMBERS["gather"] in members
    attributes = [member.name for member in members if member.signature is None]
    lines = [
        "class HostAir_:",
        "    loop_back = False",
        *(_method(member, is_concurrent=is_concurrent) for member in members if member.signature is not None),
        "_host_air = HostAir_()",
        *(f"_host_air.{name} = {ATTRIBUTES}[{name!r}]" for name in attributes),
        "await run(_host_air)",
        "_host_held, True if _host_air.loop_back else False",
    ]
    return "\n".join(lines)


def inputs_for(attributes: JsonObject) -> dict[str, Any]:
    """Gives the inputs that a program starts with."""
    room = min(HELD_CHARACTERS, limits().reply_bytes // BYTES_PER_CHARACTER, limits().request_bytes)
    return {ATTRIBUTES: attributes, LONGEST: longest_text(), ROOM: room}


def outcome_of(output: tuple[object, object]) -> tuple[list[object], bool]:
    """Reads a program's output: the replies that it held, still packed, and `air.loop_back`."""
    held, loop_back = output
    if not isinstance(held, list) or len(held) > HELD_CHARACTERS:
        raise ScriptError(MEDDLED)
    return held, loop_back is True


def _method(member: Member, *, is_concurrent: bool) -> str:
    assert member.signature is not None
    packed = "".join(f", _host_pack({name})" for name in member.signature.parameters)
    keyword = "async def" if member.is_async else "def"
    way_out = CALL_HOST
    # Awaiting takes a second exchange, and gains nothing where nothing else can run meanwhile.
    if member.is_async and is_concurrent:
        way_out = f"await {START_HOST}"
    body = _BODIES.get(member.name, f"return {way_out}({member.name!r}{packed})")
    parameters = str(member.signature).removeprefix("(").removesuffix(")")
    return f"    {keyword} {member.name}(self, {parameters}): {body}"


def longest_text() -> int:
    """Returns the longest text that `air` takes: room for a whole response, also once it has been encoded."""
    return 2 * limits().response_bytes


def unpack(packed: object) -> Any:
    """Undoes `_host_pack`, and returns an argument as the function gave it."""
    match packed:
        case None:
            return None
        case str() | bytes():
            return _within(packed, longest_text())
        case [str(text)]:
            return _parse(_within(text, limits().request_bytes))
    raise TypeError("This value cannot be handed to `air`.")


def _within(text: Text, size: int) -> Text:
    if len(text) > size:
        raise OverLimit(
            f"The function handed `air` a value of more than {size_text(size)}, the limit for one."
        )
    return text


def _parse(text: str) -> Json:
    if text.count("[") + text.count("{") > MOST_CONTAINERS:
        raise OverLimit(f"A value held more than {MOST_CONTAINERS:,} lists and dicts, the limit for one.")
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("This value is nested too deeply.") from None
