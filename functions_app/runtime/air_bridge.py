"""Joins the sandbox to the host's side of `air`: holds that side to the surface, and validates arguments.

The host has each member of the surface, and no other public name. An attribute is a property. A method is
`async def` even where functions do not await it, since the sandbox waits for the answer either way. It has
the surface's parameters, with no defaults and no `*`, since the sandbox passes every one. A parameter that
is annotated `str`, `int` or `float`, as in the surface, is validated as that. Any other is `Unchecked`.
A part of `air` is a property too, annotated with a class to which the same rules apply.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeAlias

from functions_app.airscript.sandbox.driver import SANDBOX_ONLY, unpack
from functions_app.airscript.surface import parts_of, public_members
from functions_app.json_types import JsonObject
from functions_app.runtime.helpers import kind_of
from functions_app.runtime.outputs import plain_json

# An argument that arrives as the function gave it, for the method to convert or judge.
Unchecked: TypeAlias = Any


@dataclass(frozen=True)
class _Rule:
    accepted: tuple[type, ...]
    wanted: str


# By a parameter's annotation.
_RULES = {
    str: _Rule((str,), "text"),
    int: _Rule((int,), "a whole number"),
    float: _Rule((int, float), "a number"),
}


class Disagreement(TypeError):
    """The host's side of `air` is not what the surface describes."""


class Bridge:
    """Serves a program's uses of `air` from an instance of `host`. Building one raises Disagreement."""

    def __init__(self, surface: type, host: type) -> None:
        faults = list(_faults(surface, host))
        if faults:
            raise Disagreement("\n".join([f"{host.__name__} does not match {surface.__name__}:", *faults]))
        # By method and parameter, in order. None for a parameter that is unchecked.
        self._rules = {
            name: {parameter.name: _RULES.get(parameter.annotation) for parameter in _parameters(member)}
            for name, member in _methods(surface, host)
        }

    def attributes(self, air: object, names: Iterable[str]) -> JsonObject:
        """Reads the attributes that a program starts with."""
        return {name: plain_json(getattr(air, name)) for name in names}

    async def answer(self, air: object, name: str, *packed: object) -> Any:
        """Carries out one call of a method in the sandbox."""
        rules = self._rules.get(name)
        if rules is None:
            raise TypeError("`air` has no such method.")
        arguments = dict(zip(rules, map(unpack, packed), strict=True))
        for parameter, rule in rules.items():
            value = arguments[parameter]
            if rule is not None and not isinstance(value, rule.accepted):
                raise TypeError(f"`{parameter}` of air.{name} must be {rule.wanted}, not {kind_of(value)}.")
        return await attrgetter(name)(air)(**arguments)


def _methods(surface: type, host: type) -> Iterator[tuple[str, Any]]:
    """Gives the host's methods and those of its parts, by their names as members."""
    parts = parts_of(surface)
    for name, member in public_members(host).items():
        if name in parts:
            for own_name, method in _methods(parts[name], _result(member.fget)):
                yield f"{name}.{own_name}", method
        elif not isinstance(member, property):
            yield name, member


def _faults(surface: type, host: type) -> Iterator[str]:
    described = {name: member for name, member in public_members(surface).items() if name not in SANDBOX_ONLY}
    implemented = public_members(host)
    parts = parts_of(surface)
    for name in implemented:
        if name not in described:
            yield f"{name} is not a member that the host serves. Describe it, or start its name with _."
    for name, member in described.items():
        if name not in implemented:
            yield f"{name} is missing."
        elif name in parts and isinstance(implemented[name], property):
            for part_fault in _faults(parts[name], _result(implemented[name].fget)):
                yield f"{name}.{part_fault}"
        elif fault := _member_fault(member, implemented[name]):
            yield f"{name} {fault}"


def _member_fault(described: Any, implemented: Any) -> str | None:
    """Says how a member differs from its description, in the end of a sentence that starts with its name."""
    if isinstance(described, property):
        if not isinstance(implemented, property):
            return "must be a property."
        return _result_fault(described.fget, implemented.fget)
    if not inspect.iscoroutinefunction(implemented):
        return "must be an `async def`."
    return _parameter_fault(described, implemented) or _result_fault(described, implemented)


def _parameter_fault(described: Callable[..., object], implemented: Callable[..., object]) -> str | None:
    annotations = {parameter.name: parameter.annotation for parameter in _parameters(described)}
    parameters = _parameters(implemented)
    names = [parameter.name for parameter in parameters]
    if names != list(annotations) or not all(map(_is_plain, parameters)):
        return f"must take exactly ({', '.join(['self', *annotations])}), with no defaults."
    for parameter in parameters:
        if parameter.annotation is Unchecked:
            continue
        if parameter.annotation not in _RULES:
            return f"cannot validate the annotation of `{parameter.name}`. Use str, int, float or Unchecked."
        if parameter.annotation is not annotations[parameter.name]:
            return f"must annotate `{parameter.name}` as the surface does, or as Unchecked."
    return None


def _result_fault(described: Any, implemented: Any) -> str | None:
    promised = _result(described)
    if promised is Any or promised == _result(implemented):
        return None
    return f"must return {inspect.formatannotation(promised)}."


def _result(method: Any) -> Any:
    return inspect.signature(method).return_annotation


def _parameters(method: Callable[..., object]) -> list[inspect.Parameter]:
    _self, *parameters = inspect.signature(method).parameters.values()
    return parameters


def _is_plain(parameter: inspect.Parameter) -> bool:
    return parameter.kind is parameter.POSITIONAL_OR_KEYWORD and parameter.default is parameter.empty
