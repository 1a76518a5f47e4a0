"""Moves the patterns that OpenAI cannot read into descriptions. One of them would fail the whole request."""

import re

from functions_app.formats.providers.common_form import must_also_fit
from functions_app.formats.schema.references import map_children
from functions_app.formats.schema.structure import without
from functions_app.json_types import Json

# OpenAI compiles each pattern with Python's `re`, which lacks what the group matches.
# The other escapes are matched only to step over them.
_SYNTAX = re.compile(r"(\\[pPczQ]|\\[ux]\{|\[\^?\]|\(\?<)|\\.")


def with_plain_patterns(schema: Json) -> Json:
    if not isinstance(schema, dict):
        return schema
    schema = map_children(schema, with_plain_patterns)
    moved = []
    if not _is_plain(schema.get("pattern", "")):
        moved.append("pattern")
    if not all(map(_is_plain, schema.get("patternProperties", ()))):
        # Alone, the second would forbid the properties that the first allows.
        moved += ["patternProperties", "additionalProperties"]
    if not moved:
        return schema
    rules = {keyword: schema[keyword] for keyword in moved if keyword in schema}
    rule = must_also_fit("It", rules)
    return {**without(schema, *moved), "description": f"{schema.get('description', '')}\n{rule}".lstrip()}


def _is_plain(pattern: str) -> bool:
    return not any(_SYNTAX.findall(pattern))
