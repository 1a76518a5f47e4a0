"""Warns of each `{…}` in a URL that is not filled in, and says what may have been meant."""

import re
from collections.abc import Collection

from functions_app.airscript.credentials import is_secret_name
from functions_app.formats.functions_yaml.auth import variable_in
from functions_app.formats.functions_yaml.literal_keys import auth_for_query
from functions_app.formats.yaml.source import YamlSource, nearest
from functions_app.formats.yaml.tree import Node
from functions_app.operations.url_paths import fill_path, split_at_path
from functions_app.problems import Fix

# With a double quote inside it is JSON, which some APIs take in the query.
_BRACES = re.compile(r'\$?\{\{?[^{}"]*\}\}?')
_MOST_WARNINGS = 16


def warn_of_braces(source: YamlSource, node: Node, url: str, arguments: Collection[str]) -> str:
    """Warns of the braces that seem meant for an argument, and gives the URL without them.

    The braces that remain seem meant for a variable, which `literal_keys` has advice on.
    """
    url = fill_path(url, dict.fromkeys(arguments, "x"))
    _origin, path, _rest = split_at_path(url)
    strays = list(dict.fromkeys(_BRACES.findall(url)))
    for braces in strays[:_MOST_WARNINGS]:
        name = variable_in(braces)
        meant = _meant_argument(name, arguments)
        if meant is None and name and _is_for_a_variable(braces, name, url):
            continue
        fix = None
        if name == "call_sid":
            advice = "Remove this part: call_sid is added for you, to the query or the body."
        elif braces not in path:
            advice = _advice_outside_path(meant)
        elif meant:
            advice = f"For the argument {meant}, write {{{meant}}}."
            fix = _respelling(source, node, braces, f"{{{meant}}}")
        else:
            advice = _advice_on_unknown_name(arguments)
        # Without a name it is not quoted, since it may be a key.
        subject = braces if name else "The part in braces"
        source.report(node, "not_filled_in", f"{subject} is sent as typed. {advice}", fix, severity="warning")
        url = url.replace(braces, "")
    return url


def _meant_argument(name: str | None, arguments: Collection[str]) -> str | None:
    if name is None:
        return None
    return nearest(name, arguments)


def _is_for_a_variable(braces: str, name: str, url: str) -> bool:
    if braces.startswith(("$", "{{")) or is_secret_name(name):
        return True
    auth = auth_for_query(url)
    return auth is not None and auth.variable == name


def _advice_outside_path(meant: str | None) -> str:
    rule = "Only the path of a URL is filled in."
    if meant is None:
        return f"{rule} GET and DELETE add every other argument to the query."
    return f"{rule} Remove this part: GET and DELETE add {meant} to the query, and other methods to the body."


def _advice_on_unknown_name(arguments: Collection[str]) -> str:
    if not arguments:
        return "To have it filled in, add an argument of that name."
    return f"To have it filled in, add an argument of that name, or use one of these: {', '.join(arguments)}."


def _respelling(source: YamlSource, node: Node, old: str, new: str) -> Fix | None:
    """Makes a fix that changes one part of the URL, and keeps any quotes around it."""
    typed = source.text[node.start : node.end]
    if old not in typed:
        return None
    return source.replacement(node, typed.replace(old, new, 1), f"Change to {new}")
