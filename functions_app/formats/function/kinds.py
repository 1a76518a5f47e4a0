"""The kinds of text that are stored as a function is: with revisions, drafts and a service's own copies.

A name tells its kind. The library `crm` is named `lib.crm` and the prompt `Tone` is named `prompt.Tone`.
No function's name holds a dot.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from functions_app.airscript.libraries import PACKAGE, library_name_problem
from functions_app.formats.function import saved_tests
from functions_app.formats.function.definition import name_problem
from functions_app.formats.prompts.names import PREFIX, prompt_name_problem, tidy_name


@dataclass(frozen=True, eq=False)
class Kind:
    """How one kind is named, and which files it has."""

    # What users call one. Its audit entries start with it too.
    noun: str
    prefix: str
    # What the names of its files start with.
    folder: str
    # Each text that it has, and the end of that file's name.
    parts: Mapping[str, str]
    # Says what is wrong with a name that is given without the prefix.
    name_rule: Callable[[str], str | None]
    # Turns a name as it was typed into the name that is meant.
    tidy: Callable[[str], str] = str.strip
    # The part of the console that lists it.
    section: str = "functions"
    # Users write its name with the prefix, as an import does.
    shows_prefix: bool = True

    def qualified(self, bare_name: str) -> str:
        return self.prefix + bare_name

    def bare(self, name: str) -> str:
        return name.removeprefix(self.prefix)

    def file(self, name: str, part: str = "code") -> str:
        return self.folder + self.bare(name) + self.parts[part]

    def name_problem(self, name: str) -> str | None:
        """Says why nothing of this kind can have the name, which is given with its prefix."""
        if not name.startswith(self.prefix):
            return f"A {self.noun}'s full name starts with {self.prefix}"
        return self.name_rule(self.bare(name))


FUNCTION = Kind(
    noun="function",
    prefix="",
    folder="",
    parts={"code": ".py", "definition": ".function", "tests": saved_tests.SUFFIX},
    name_rule=name_problem,
)
LIBRARY = Kind(
    noun="library",
    prefix=f"{PACKAGE}.",
    folder=f"{PACKAGE}/",
    parts={"code": ".py"},
    name_rule=library_name_problem,
)
PROMPT = Kind(
    noun="prompt",
    prefix=PREFIX,
    folder="prompts/",
    parts={"code": ".md"},
    name_rule=prompt_name_problem,
    tidy=tidy_name,
    section="prompts",
    shows_prefix=False,
)
# The kinds that agents do not call. Each has a prefix that ends in a dot.
PREFIXED_KINDS = (LIBRARY, PROMPT)
KINDS = (FUNCTION, *PREFIXED_KINDS)


def kind_of(name: str) -> Kind:
    for kind in PREFIXED_KINDS:
        if name.startswith(kind.prefix):
            return kind
    return FUNCTION


def shown_name(name: str) -> str:
    """Gives a full name as users know it: `lib.crm` stays, and `prompt.Tone` is `Tone`."""
    kind = kind_of(name)
    if kind.shows_prefix:
        return name
    return kind.bare(name)
