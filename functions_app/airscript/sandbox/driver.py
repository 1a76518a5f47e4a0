"""The sandbox's side of `air`, and the lines that call `run` with it.

Lists and dicts leave the sandbox as JSON text made inside it. As objects, their shared references would
dodge its memory limit and unfold on the host. Where they may hold files, those travel beside the JSON.

Each exchange with the host is a large part of a short run's cost. So short replies, which can neither fail
nor matter before the function ends, are held in the sandbox and leave with the program's output.
"""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from functions_app.airscript.sandbox import CALL_HOST, START_HOST
from functions_app.airscript.sandbox.errors import OverLimit, ScriptError
from functions_app.airscript.supplied import HOST_MODULE
from functions_app.airscript.surface import MEMBERS, PARTS, Member
from functions_app.json_types import Json, JsonObject
from functions_app.limits import KB, limits, size_text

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
# The parameters whose lists and dicts may hold files. Anywhere else, nested bytes are read as UTF-8.
FILE_PARAMETERS = ("data", "files", "attachments")
# The only key of the dict that holds a file's place in the JSON.
PART = "_host_part"
# What a text or file counts for beside its length, which bounds their number.
PART_OVERHEAD = 200
# A longer text travels as a file does.
LONGEST_IN_JSON = 16 * KB
MEDDLED = "The function used a name that starts with _host_. Those belong to the sandbox."
NO_FUNCTION_IN_REPLACE = "`replacement` of air.replace must be text. For a function, use re.sub."

# Goes before the function's code, which may have a `list` or a `type` of its own.
PREAMBLE = f"""\
import json as _host_json
_host_list = list
_host_len = len
_host_type = type
_host_error = TypeError
_host_held = []
_host_code = ("function", "builtin_function_or_method", "method", "partial", "_lru_cache_wrapper")
def _host_plain(value, str=str, tuple=tuple, isinstance=isinstance, hasattr=hasattr, getattr=getattr):
    kind = _host_type(value).__name__.split(".")[-1]
    if kind in ("datetime", "date", "time"):
        return value.isoformat()
    if kind in ("set", "frozenset", "range", "dict_keys", "dict_values", "dict_items", "deque"):
        return _host_list(value)
    if kind in _host_code:
        raise _host_error("A function cannot be handed to `air`. Call it, and pass its result.")
    if kind == "coroutine":
        raise _host_error("A coroutine cannot be handed to `air`. Put `await` before its call.")
    if kind == "type":
        return str(value)
    if kind == "Pattern" and hasattr(value, "groupindex"):
        raise _host_error("A compiled pattern cannot be handed to `air`. Pass its text.")
    if hasattr(value, "__dataclass_fields__"):
        return {{name: getattr(value, name) for name in value.__dataclass_fields__}}
    if isinstance(value, tuple) or (hasattr(value, "_fields") and hasattr(value, "_asdict")):
        return _host_list(value)
    if kind == "StringIO" and hasattr(value, "getvalue") and hasattr(value, "truncate"):
        return value.getvalue()
    if kind == "bytes":
        text = value.decode("utf-8", "replace")
        if text.encode() != value:
            raise _host_error("Binary data cannot go into JSON or text. Use base64, data= or files=.")
        return text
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

# Follows the preamble where files may be handed over. It gives the JSON, then the files and long texts.
PACKING_OF_FILES = f"""\
def _host_lift(value, parts, isinstance=isinstance, str=str, bytes=bytes, rows=(list, tuple), dict=dict):
    if isinstance(value, bytes) or (isinstance(value, str) and _host_len(value) > {LONGEST_IN_JSON}):
        parts.append(value)
        return {{{PART!r}: True}}
    if isinstance(value, rows):
        return [_host_lift(item, parts) for item in value]
    if isinstance(value, dict):
        return {{key: _host_lift(item, parts) for key, item in value.items()}}
    return value
def _host_pack_files(value, isinstance=isinstance, containers=(list, tuple, dict), sum=sum):
    if not isinstance(value, containers):
        return _host_pack(value)
    parts = []
    packed = _host_pack(_host_lift(value, parts))
    if sum([_host_len(part) + {PART_OVERHEAD} for part in parts]) > {LONGEST}:
        return " " * ({LONGEST} + 1)
    return packed + [parts]
"""

# Follows the preamble where a supplied module needs the host. A module cannot see the ways out for itself.
HOST_FOR_MODULES = f"""\
import {HOST_MODULE} as _host_module
import re as _host_re
_host_module.re = _host_re
_host_module.call = lambda name, *arguments: {CALL_HOST}(name, *[_host_pack(each) for each in arguments])
"""

# The members that do more than hand their arguments to the host. WAY_OUT is the one that suits the program.
_BODIES = {
    "gather": "import asyncio; return _host_list(await asyncio.gather(*awaitables))",
    "get_config": f"return {CALL_HOST}('get_config', _host_pack(name), _host_pack(default is not None))"
    " or default",
    "replace": f"""
        if _host_type(replacement).__name__ in (*_host_code, "type"):
            raise _host_error({NO_FUNCTION_IN_REPLACE!r})
        return {CALL_HOST}('replace', _host_pack(pattern), _host_pack(replacement), _host_pack(text))""",
    "reply_to_llm": f"""
        global {ROOM}
        message = _host_pack(message)
        {ROOM} -= _host_len(f'{{message}}') + 1
        _host_held.append(message)
        while {ROOM} < 0 and _host_held:
            {CALL_HOST}('reply_to_llm', _host_held.pop(0))""",
    "store.get": """
        found = WAY_OUT('store.get', _host_pack(key), None, _host_pack(scope))
        return found[0] if found else default""",
}
# The members whose bodies never ask the host.
SANDBOX_ONLY = ("gather",)


def members_used(code: str) -> list[Member]:
    """Lists the members that the code can reach. Every call parses its program anew, so it gets no others."""
    may_compute_names = "getattr" in code or "hasattr" in code
    return [member for name, member in MEMBERS.items() if may_compute_names or _is_named(name, code)]


def _is_named(name: str, code: str) -> bool:
    part, _own_name = _split(name)
    if not part:
        return name in code
    # A part comes with all its methods, so `store_id` and `restore` must not count.
    return part in code and re.search(rf"\b{part}\b", code) is not None


def _split(name: str) -> tuple[str, str]:
    """Gives the part of `air` that a member is in, which is blank for most, and its name there."""
    part, _dot, own_name = name.rpartition(".")
    return part, own_name


def preamble_for(members: list[Member], *, has_host_module: bool) -> str:
    """Writes the source that goes before a function's own. Every call parses it, so it has no spare part."""
    preamble = PREAMBLE
    signatures = [member.signature for member in members if member.signature is not None]
    if any(name in FILE_PARAMETERS for signature in signatures for name in signature.parameters):
        preamble += PACKING_OF_FILES
    if has_host_module:
        preamble += HOST_FOR_MODULES
    return preamble


def driver_for(members: list[Member]) -> str:
    """Writes the source that follows a function's own and calls its `run`. `outcome_of` reads its value."""
    is_concurrent = MEMBERS["gather"] in members
    attributes = [member.name for member in members if member.signature is None]
    lines = [
        "class HostAir_:",
        "    loop_back = False",
        *_methods(members, "", is_concurrent=is_concurrent),
        "_host_air = HostAir_()",
        *(f"_host_air.{name} = {ATTRIBUTES}[{name!r}]" for name in attributes),
    ]
    for part in PARTS:
        if methods := _methods(members, part, is_concurrent=is_concurrent):
            kind = f"Host{part.title()}_"
            lines += [f"class {kind}:", *methods, f"_host_air.{part} = {kind}()"]
    lines += ["await run(_host_air)", "_host_held, True if _host_air.loop_back else False"]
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


def _methods(members: list[Member], part: str, *, is_concurrent: bool) -> list[str]:
    """Writes the methods of a part of `air`, or with a blank part those of `air` itself."""
    own = [member for member in members if member.signature is not None and _split(member.name)[0] == part]
    return [_method(member, is_concurrent=is_concurrent) for member in own]


def _method(member: Member, *, is_concurrent: bool) -> str:
    assert member.signature is not None
    packed = "".join(f", {_packing(name)}" for name in member.signature.parameters)
    keyword = "async def" if member.is_async else "def"
    way_out = CALL_HOST
    # Awaiting takes a second exchange, and gains nothing where nothing else can run meanwhile.
    if member.is_async and is_concurrent:
        way_out = f"await {START_HOST}"
    body = _BODIES.get(member.name, f"return WAY_OUT({member.name!r}{packed})").replace("WAY_OUT", way_out)
    parameters = str(member.signature).removeprefix("(").removesuffix(")")
    _part, name = _split(member.name)
    return f"    {keyword} {name}(self, {parameters}): {body}"


def _packing(parameter: str) -> str:
    if parameter in FILE_PARAMETERS:
        return f"_host_pack_files({parameter})"
    return f"_host_pack({parameter})"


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
        case [str(text), list(parts)]:
            return _with_parts(_within(text, limits().request_bytes), parts)
    raise TypeError("This value cannot be handed to `air`.")


def _with_parts(text: str, parts: list[object]) -> Any:
    """Undoes `_host_pack_files`."""
    remaining = iter(parts)

    def restored(found: JsonObject) -> object:
        if PART not in found:
            return found
        part = next(remaining, None)
        if not isinstance(part, str | bytes):
            raise ValueError(MEDDLED)
        return part

    return _parse(text, restored)


def _within(text: Text, size: int) -> Text:
    if len(text) > size:
        raise OverLimit(
            f"The function handed `air` a value of more than {size_text(size)}, the limit for one."
        )
    return text


def _parse(text: str, object_hook: Callable[[JsonObject], object] | None = None) -> Json:
    if text.count("[") + text.count("{") > MOST_CONTAINERS:
        raise OverLimit(f"A value held more than {MOST_CONTAINERS:,} lists and dicts, the limit for one.")
    try:
        return json.loads(text, object_hook=object_hook)
    except RecursionError:
        raise ValueError("This value is nested too deeply.") from None
