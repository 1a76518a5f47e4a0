"""What a run keeps of arguments that were refused, and are too large to be worth redacting whole."""

import json
from collections.abc import Iterator, Mapping

from functions_app.limits import KB, limits
from functions_app.runtime.outputs import TOO_DEEP, Outputs

EXCERPT_LENGTH = 2 * KB
NOTICE = "[Too large to keep whole. This is the start.]"


def excerpt(value: object, outputs: Outputs) -> str:
    """Gives a notice and the start of the value as redacted JSON. It reads no further than that start."""
    text = ""
    for piece in _pieces(value, outputs, depth=0):
        text += piece
        if len(text) >= EXCERPT_LENGTH:
            break
    return f"{NOTICE} {text[:EXCERPT_LENGTH]}…"


def _pieces(value: object, outputs: Outputs, depth: int) -> Iterator[str]:
    """Yields the JSON from left to right. Each text is redacted first, as quoting could disguise a secret."""
    if isinstance(value, str):
        start, _cut = outputs.start_of(value, EXCERPT_LENGTH)
        yield json.dumps(start, ensure_ascii=False)
    elif not isinstance(value, Mapping | list | tuple):
        yield json.dumps(outputs.value(value), ensure_ascii=False)
    elif depth > limits().nesting:
        yield json.dumps(TOO_DEEP)
    elif isinstance(value, Mapping):
        yield "{"
        for place, (key, item) in enumerate(value.items()):
            if place:
                yield ", "
            yield from _pieces(str(key), outputs, depth)
            yield ": "
            yield from _pieces(item, outputs, depth + 1)
        yield "}"
    else:
        yield "["
        for place, item in enumerate(value):
            if place:
                yield ", "
            yield from _pieces(item, outputs, depth + 1)
        yield "]"
