"""Keeps work whose size a function or a client chooses from holding up other services' calls.

Work that can leave the event loop goes through `off_loop`. Before work that cannot, call `make_way`.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from functions_app.limits import KB, MB
from functions_app.shared_threads import SHORTEST_REST, SharedThreads

T = TypeVar("T")

# Up to this size, work on a value is about as quick as handing it to a thread.
SMALL = 16 * KB
# Likewise for work that grows faster than its text, such as parsing HTML.
SMALL_TEXT = 2 * KB
# What a value adds to a size beside its characters: in JSON, two quotes, a comma and a space.
VALUE_SIZE = 4
FLOAT_SIZE = 16
# How much one service may have the event loop receive, send and convert. It could do several times that.
CHARACTERS_A_SECOND = 50 * MB
VALUES_A_SECOND = 2_000_000

# Made once, since `size_of` looks at every value of every call. Asking for a Mapping alone is slow.
_TEXTS = (str, bytes)
_LISTS = (list, tuple)
_MAPPINGS = (dict, Mapping)

# Not the loop's own threads, which look up host names for every other call. Threads start only when needed.
_threads = SharedThreads("air", threads=32, rest_ratio=2)
_loop_turns = SharedThreads("pace", threads=32)


async def off_loop(tenant: str, work: Callable[[], T], *, small: bool = False, urgent: bool = False) -> T:
    """Does slow work in a thread, in the service's turn. `small` work is done at once."""
    if small:
        return work()
    return await _threads.run(tenant, work, urgent=urgent)


async def make_way(tenant: str, characters: int, values: int = 0) -> None:
    """Waits for the service's turn to have the event loop handle this much, if that is a lot."""
    seconds = characters / CHARACTERS_A_SECOND + values / VALUES_A_SECOND
    if seconds >= SHORTEST_REST:
        await _loop_turns.space_out(tenant, seconds)


async def make_way_for_json(tenant: str, text: bytes) -> None:
    """Does `make_way` for JSON that is about to be parsed, which costs by its number of values."""
    most_values = text.count(b",") + text.count(b"[") + text.count(b"{")
    await make_way(tenant, len(text), most_values)


def is_small(*values: object) -> bool:
    return size_of(values, most=SMALL) <= SMALL


def size_of(value: object, *, most: int) -> int:
    """Gives about the length of the value as JSON. It stops counting once that is known to pass `most`."""
    size = 0
    found: list[Any] = [value]
    # The list grows as it is walked.
    for each in found:
        if isinstance(each, _TEXTS):
            size += len(each)
        elif isinstance(each, int):
            size += each.bit_length() // 3
        elif isinstance(each, float):
            size += FLOAT_SIZE
        elif isinstance(each, _LISTS):
            size += VALUE_SIZE * len(each)
            if size <= most:
                found += each
        elif each is not None and isinstance(each, _MAPPINGS):
            size += 2 * VALUE_SIZE * len(each)
            if size <= most:
                found += each
                found += each.values()
        if size > most:
            break
    return size
