"""A function's text, compiled for a replay, with what it may do that a run does not record."""

import re
from dataclasses import dataclass

from functions_app.airscript.libraries import Libraries
from functions_app.airscript.lowering.imports import imported_modules
from functions_app.airscript.trees import parse_module
from functions_app.formats.function.pair import Pair
from functions_app.formats.text import clean_text
from functions_app.runtime.script import script_tool
from functions_app.runtime.tool import Tool

_ATTRIBUTE = re.compile(r"\.\s*(\w+)")
_ANY_MEMBER = re.compile(r"getattr\(\s*air\b")


@dataclass(frozen=True, eq=False)
class Program:
    """A tool, and what its text shows of it. Each flag errs towards yes."""

    tool: Tool
    is_random: bool
    is_parallel: bool
    reads_history: bool
    reads_context: bool


def compile_program(pair: Pair, libraries: Libraries) -> Program:
    """Compiles a pair with the libraries that it reaches. Raises ValueError if that cannot be done."""
    files = [clean_text(code) for code in (pair.code, *libraries.values())]
    modules = {module for code in files for module in imported_modules(parse_module(code))}
    all_code = "\n".join(files)
    attributes = set(_ATTRIBUTE.findall(all_code))

    def may_use(*members: str) -> bool:
        return not attributes.isdisjoint(members) or _ANY_MEMBER.search(all_code) is not None

    return Program(
        script_tool(pair, libraries),
        is_random=may_use("uuid") or not modules.isdisjoint({"random", "uuid"}),
        is_parallel=may_use("gather") or "asyncio" in modules,
        reads_history=may_use("history", "chat_history_html"),
        reads_context=may_use("context"),
    )
