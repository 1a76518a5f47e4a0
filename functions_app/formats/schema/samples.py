"""Sample arguments for a function, made from its schema."""

import math
import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from functions_app.formats.schema.arguments import InvalidArguments, check_arguments
from functions_app.formats.schema.structure import Schema, Targets, types_besides_null, types_of
from functions_app.json_types import Json, JsonObject

# Set aside for fiction, so that a text or a call to it reaches nobody.
SAMPLE_PHONE = "+12025550123"

_MOST_PARTS = 200
_LONGEST_TEXT = 200
# The kind of text that an argument's name suggests, by how the name ends. The first match wins.
_KINDS_BY_NAME = {
    "time_?zone|tz": "zone",
    "e?_?mail(_address)?": "email",
    "(tele)?phone(_number)?|mobile(_number)?": "phone",
    "url|link|website": "uri",
    "(end|to|until)_date|date_to": "end-date",
    "birth_?date|date_of_birth|birthday|dob": "birthday",
    "date|day|date_from": "date",
    "ends?(_time|_at)?|until": "end-time",
    "starts?(_time|_at)?|date_?time": "date-time",
    "time": "clock",
    "(first|given)_name": "first-name",
    "(last|family)_name|surname": "last-name",
    "^name|(full|caller|customer|attendee|contact|guest|patient)_name": "name",
    "city": "city",
    "message|body|note|subject|reason": "sentence",
}


def sample_arguments(parameters: Schema, time_zone: str = "UTC") -> JsonObject:
    """Makes up a value for each required argument. A pattern, say, can still refuse them: ask `fits`."""
    texts = _texts(datetime.now(ZoneInfo(time_zone)))
    sample = _Sampler(parameters, texts).value(parameters)
    if not isinstance(sample, dict):
        return {}
    return sample


def fits(parameters: Schema, arguments: JsonObject) -> bool:
    """Says whether a call with these arguments would pass the argument check."""
    try:
        check_arguments(parameters, arguments)
    except InvalidArguments:
        return False
    return True


def _texts(now: datetime) -> dict[str, str]:
    """Gives a text for each of JSON Schema's formats, and for each kind that a name suggests."""
    # Next week's Tuesday morning, when a business is likely to be open.
    tuesday = now + timedelta(days=8 - now.weekday())
    start = tuesday.replace(hour=10, minute=0, second=0, microsecond=0)
    end = start + timedelta(days=1)
    return {
        "date": start.date().isoformat(),
        "date-time": start.isoformat(),
        "end-date": end.date().isoformat(),
        "end-time": end.isoformat(),
        "time": "10:00:00Z",
        "clock": "10:00",
        "birthday": "1990-04-12",
        "duration": "PT30M",
        "zone": str(now.tzinfo),
        "email": "caller@example.com",
        "phone": SAMPLE_PHONE,
        "hostname": "example.com",
        "uri": "https://example.com/",
        "uuid": "00000000-0000-4000-8000-000000000000",
        "name": "Test Caller",
        "first-name": "Test",
        "last-name": "Caller",
        "city": "London",
        "sentence": "This is a test.",
    }


def _kind_of_text(name: str, schema: Schema) -> str:
    """Says what a string holds. Its format decides, though its name can make a date the end of a range."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", name).lower()
    matching = (kind for ending, kind in _KINDS_BY_NAME.items() if re.search(f"(^|_)({ending})$", words))
    by_name = next(matching, "")
    format: str = schema.get("format", "")
    if by_name.startswith("end-"):
        return {"": by_name, "date": "end-date", "date-time": "end-time"}.get(format, format)
    if by_name == "birthday" and format == "date":
        return by_name
    return format or by_name


class _Sampler:
    def __init__(self, root: Schema, texts: dict[str, str]) -> None:
        self.texts = texts
        self.targets = Targets(root)
        # Ends the sampling of a schema that recurses or multiplies.
        self.parts_left = _MOST_PARTS

    def value(self, schema: Json, name: str = "") -> Json:
        schema = self._merged(schema)
        if self.parts_left < 0:
            return None
        if given := _given_values(schema):
            return given[0]
        match _main_type(schema):
            case "object":
                properties = schema.get("properties", {})
                return {key: self.value(properties.get(key), key) for key in schema.get("required", ())}
            case "array":
                items = schema.get("prefixItems") or [schema.get("items")] * _item_count(schema)
                return [self.value(item, name.removesuffix("s")) for item in items]
            case "string":
                return _sized(self.texts.get(_kind_of_text(name, schema), "example"), schema)
            case kind:
                return _scalar(kind, schema)

    def _merged(self, schema: Json) -> Schema:
        """Merges into `schema` its reference's target, all of its `allOf`, and the first of its choices."""
        self.parts_left -= 1
        if not isinstance(schema, dict) or self.parts_left < 0:
            return {}
        target = self.targets.find(schema.get("$ref", ""))
        choices = schema.get("anyOf") or schema.get("oneOf") or []
        merged = schema
        for inner in [target, *schema.get("allOf", ()), *choices[:1]]:
            if not inner:
                continue
            part = self._merged(inner)
            properties = {**part.get("properties", {}), **merged.get("properties", {})}
            required = dict.fromkeys([*merged.get("required", ()), *part.get("required", ())])
            merged = {**part, **merged, "properties": properties, "required": list(required)}
        return merged


def _given_values(schema: Schema) -> list[Json]:
    """Lists the values that the schema itself suggests, best first."""
    if "const" in schema:
        return [schema["const"]]
    values = [*schema.get("examples", ()), schema.get("default"), *schema.get("enum", ())]
    if "enum" in schema:
        values = [value for value in values if value in schema["enum"]]
    return [value for value in values if value is not None]


def _main_type(schema: Schema) -> str:
    if types := types_besides_null(schema):
        return types[0]
    if "null" in types_of(schema):
        return "null"
    if schema.get("properties"):
        return "object"
    return "string"


def _item_count(schema: Schema) -> int:
    return int(min(schema.get("minItems") or 1, schema.get("maxItems", _MOST_PARTS), _MOST_PARTS))


def _sized(text: str, schema: Schema) -> str:
    shortest = int(min(schema.get("minLength", 0), _LONGEST_TEXT))
    longest = int(schema.get("maxLength", _LONGEST_TEXT))
    return text.ljust(shortest, "x")[:longest]


def _scalar(kind: str, schema: Schema) -> Json:
    if kind in ("integer", "number"):
        return _number(schema)
    if kind == "boolean":
        return False
    return None


def _number(schema: Schema) -> Json:
    number = max(schema.get("multipleOf", 1), schema.get("minimum", 1))
    if "exclusiveMinimum" in schema:
        number = max(number, math.floor(schema["exclusiveMinimum"]) + 1)
    if "exclusiveMaximum" in schema:
        number = min(number, math.ceil(schema["exclusiveMaximum"]) - 1)
    return min(number, schema.get("maximum", number))
