"""The Prompts pages. All but the list are the functions' views, mounted a second time."""

from django.urls import URLPattern, path, register_converter

from functions_app.formats.function.kinds import PROMPT, kind_of
from functions_app.formats.prompts.names import tidy_name

_ANY_KIND = "<any_kind:name>"


class NameConverter:
    """Matches a prompt's name, such as `Tone`, and gives the view its full name: `prompt.Tone`."""

    regex = "[^/]+"

    def to_python(self, value: str) -> str:
        name = PROMPT.qualified(tidy_name(value))
        if PROMPT.name_problem(name):
            raise ValueError("No prompt has such a name.")
        return name

    def to_url(self, name: str) -> str:
        if kind_of(name) is not PROMPT:
            raise ValueError("This is not a prompt's name.")
        return PROMPT.bare(name)


register_converter(NameConverter, "prompt")


def for_prompts(*routes: URLPattern) -> list[URLPattern]:
    """Gives those of the routes that serve any kind, for prompts.

    They keep their names, so a link goes to the one of the two that fits the name that it is given.
    """
    shared = []
    for route in routes:
        pattern = str(route.pattern)
        if _ANY_KIND in pattern:
            pattern = pattern.replace(_ANY_KIND, "<prompt:name>")
            shared.append(path(pattern, route.callback, route.default_args, name=route.name or ""))
    return shared
