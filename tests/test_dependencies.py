"""pyproject.toml declares every package that the code uses, in the right group, and no other."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from django.conf import settings

from functions_app.embedding import LIBRARIES
from tests.support.paths import ROOT

PRODUCT = ("console", "functions_app", "vault")
DEVELOPMENT = ("benchmarks", "examples", "tests")
# What is there runs in an environment of its own.
CLIENTS = ROOT / "tests" / "clients"
# What the examples' functions import of AirScript itself.
AIRSCRIPT = ("air", "lib")
# aiohttp loads brotli by itself, and zoneinfo loads tzdata on a system that has no time zones of its own.
NEVER_IMPORTED = {"brotli", "tzdata"}
# Commands, their plug-ins, type stubs, and what is listed only to limit its version.
TOOLS = {
    "authlib",
    "build",
    "django-stubs",
    "import-linter",
    "mypy",
    "pytest-django",
    "pytest-xdist",
    "ruff",
    "types-jsonschema",
    "types-pyyaml",
    "types-xmltodict",
}
# A package that is declared through another, which pins it.
DECLARED_AS = {"pydantic-monty-client": "pydantic-monty"}

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def package_name(requirement):
    name = re.match(r"[\w.-]+", requirement)[0]
    return re.sub(r"[_.]", "-", name).lower()


def declared(requirements):
    return {package_name(requirement) for requirement in requirements}


MEANING = declared(PROJECT["optional-dependencies"]["meaning"])


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def imports_in(folders):
    for folder in folders:
        for file in (ROOT / folder).rglob("*.py"):
            if not file.is_relative_to(CLIENTS):
                yield from imports_of(file)


def packages_of(modules):
    """Gives the third-party packages that hold these modules. One that is not installed keeps its name."""
    top_names = {module.partition(".")[0] for module in modules}
    installed = packages_distributions()
    packages = set()
    for name in top_names - {*sys.stdlib_module_names, *PRODUCT, *DEVELOPMENT, *AIRSCRIPT}:
        packages |= declared(installed.get(name, [name]))
    return {DECLARED_AS.get(package, package) for package in packages}


def test_the_product_depends_on_just_what_it_uses():
    used = packages_of([*imports_in(PRODUCT), *settings.INSTALLED_APPS, *settings.MIDDLEWARE])
    assert declared(PROJECT["dependencies"]) == (used - MEANING) | NEVER_IMPORTED
    assert used >= MEANING


def test_the_console_looks_for_all_of_the_meaning_extra():
    assert packages_of(LIBRARIES) == MEANING


def test_the_dev_extra_adds_just_what_development_uses():
    used = packages_of(imports_in(DEVELOPMENT)) - declared(PROJECT["dependencies"]) - MEANING
    assert declared(PROJECT["optional-dependencies"]["dev"]) == used | TOOLS
