"""Finding the saved tests that mention a person. They belong to a function, so an erasure leaves them."""

from collections.abc import Iterator
from dataclasses import dataclass

from functions_app.formats.function.saved_tests import SUFFIX
from functions_app.formats.yaml.source import YamlSource
from functions_app.formats.yaml.tree import Node
from functions_app.models import Draft, Function, Revision, Service
from functions_app.runtime.mentions import Mention


@dataclass(frozen=True)
class MentioningTest:
    function: str
    # None when no test holds it, but a comment in their file does.
    test: str | None
    line: int | None


@dataclass(frozen=True)
class Mentions:
    saved_tests: list[MentioningTest]
    # The names of functions, also of deleted ones.
    older_revisions: list[str]
    drafts: list[str]


def find_mentions(service: Service, mention: Mention) -> Mentions:
    """Looks through the tests of the service's own functions, of all their revisions, and through drafts."""
    heads = set(Function.objects.filter(service=service, deleted_at=None).values_list("head", flat=True))
    revisions = Revision.objects.filter(function__service=service).exclude(tests="").order_by("function__key")
    current = []
    older = set()
    for id, function, text in revisions.values_list("pk", "function__name", "tests").iterator(chunk_size=50):
        if not mention.is_in(text):
            continue
        if id in heads:
            current += _tests_in(function, text, mention)
        elif function not in older and _tests_in(function, text, mention):
            older.add(function)
    return Mentions(current, sorted(older), _drafts(service, mention))


def _tests_in(function: str, text: str, mention: Mention) -> list[MentioningTest]:
    source = YamlSource(text, file=function + SUFFIX)
    found = []
    for node in source.items_of(source.root, "A tests file") or []:
        if isinstance(node.value, dict) and any(map(mention.is_in, _texts_in(node, with_keys=False))):
            name = source.text_of(node.value.get("name"), "name")
            found.append(MentioningTest(function, name or "", source.line_of(node)))
    comments = [line.partition("#")[2] for line in text.splitlines()]
    if not found and any(map(mention.is_in, comments)):
        return [MentioningTest(function, None, None)]
    return found


def _texts_in(node: Node, *, with_keys: bool = True) -> Iterator[str]:
    if isinstance(node.value, str):
        yield node.value
        return
    children = node.value
    if isinstance(children, dict):
        if with_keys:
            yield from children
        children = list(children.values())
    for child in children:
        yield from _texts_in(child)


def _drafts(service: Service, mention: Mention) -> list[str]:
    drafts = Draft.objects.filter(service=service).values_list("name", "files").iterator(chunk_size=50)
    return sorted(
        {name for name, files in drafts if any(mention.is_in(str(text)) for text in files.values())}
    )
