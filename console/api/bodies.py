"""Reads a request's JSON body strictly, and refuses what could not be stored."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from typing import Annotated, NoReturn
from weakref import WeakKeyDictionary

from django.http import HttpRequest
from ninja.parser import Parser
from pydantic import BaseModel, ConfigDict, Field

from functions_app.actions.errors import Invalid
from functions_app.actions.inputs import UNSTORABLE
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits
from functions_app.runtime.heavy_work import SMALL, make_way_for_json, off_loop

BaseRevision = Annotated[
    int | None,
    Field(ge=0, lt=2**31, description="The revision you started from; 0 for none. A stale one is a 409."),
]


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


# The bodies that `parse_ahead` has read, each until its request ends.
_parsed: WeakKeyDictionary[HttpRequest, Json] = WeakKeyDictionary()


class BodyParser(Parser):
    def parse_body(self, request: HttpRequest) -> Json:
        if request in _parsed:
            return _parsed.pop(request)
        return _read(request)


async def parse_ahead(request: HttpRequest, tenant: str) -> None:
    """Reads a large body in a thread, since an async route would otherwise read it on the event loop."""
    if len(request.body) <= SMALL:
        return
    # The loop still has to validate it, and digest it for an idempotency key.
    await make_way_for_json(tenant, request.body)
    _parsed[request] = await off_loop(tenant, partial(_read, request))


def _read(request: HttpRequest) -> Json:
    data = request.body
    body = _parse(data)
    if _may_be_too_deep(data):
        for depth, _ in enumerate(_levels(body)):
            if depth > limits().nesting:
                raise _too_deep()
    if isinstance(body, dict) and not _is_hook(request):
        # A call judges its own arguments, so that the model hears what is wrong with them.
        _require_storable({**body, "arguments": None})
    return body


def _is_hook(request: HttpRequest) -> bool:
    """Says whether a voice platform wrote the body. Its route stores little of it, and checks that itself."""
    return request.resolver_match is not None and "/hooks/" in request.resolver_match.route


def _may_be_too_deep(data: bytes) -> bool:
    return data.count(b"[") + data.count(b"{") > limits().nesting


def _parse(data: bytes) -> Json:
    try:
        return json.loads(data, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise Invalid(f"The body is not valid JSON: {error}.") from None
    except UnicodeDecodeError:
        raise Invalid("The body is not UTF-8 text.") from None
    except ValueError:
        raise Invalid("A number in the body has too many digits.") from None
    except RecursionError:
        raise _too_deep() from None


def _refuse_constant(name: str) -> NoReturn:
    raise Invalid(f"The body is not valid JSON: {name} is no JSON number.")


def _too_deep() -> Invalid:
    return Invalid(f"The body is nested more than {limits().nesting} levels deep.")


def _levels(body: Json) -> Iterator[list[Json]]:
    """Gives the keys and values at each depth, outermost first, without recursion."""
    level = [body]
    while level:
        yield level
        containers = [value for value in level if isinstance(value, (dict, list))]
        level = []
        for container in containers:
            level.extend(container)  # A list's items, or a dict's keys.
        for container in containers:
            if isinstance(container, dict):
                level.extend(container.values())


def _require_storable(body: JsonObject) -> None:
    for level in _levels(body):
        for value in level:
            if isinstance(value, str) and UNSTORABLE.search(value):
                raise Invalid("The body holds a character that is not text (NUL or half a surrogate pair).")
            if isinstance(value, (int, float)) and abs(value) > sys.float_info.max:
                raise Invalid("A number in the body is too large.")
