"""Hands the sandbox the modules that a program imports, as the files that Monty asks for."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic_monty import NOT_HANDLED

FileReader = Callable[..., Any]


def module_reader(modules: Mapping[str, str]) -> FileReader:
    """Makes Monty's `os` handler, which has these modules' sources and their packages, and nothing else."""
    files = {}
    for name, source in modules.items():
        package, _, leaf = name.rpartition(".")
        if package:
            files[f"/{package}/__init__.py"] = ""
            files[f"/{package}/{leaf}.py"] = source
        else:
            files[f"/{name}.py"] = source

    def read(*, name: str, args: Sequence[object], **_others: object) -> object:
        if name != "Path.read_text":
            return NOT_HANDLED
        path = str(args[0])
        if path not in files:
            raise FileNotFoundError(path)
        return files[path]

    return read


def module_in(file: str) -> str:
    """Gives the name of the module whose file a traceback names. The program's own is blank."""
    if not file.startswith("/"):
        return ""
    return file.removeprefix("/").removesuffix(".py").replace("/", ".")
