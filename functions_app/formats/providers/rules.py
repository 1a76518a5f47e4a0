"""What model providers and voice platforms accept, from their docs and SDKs as of autumn 2026. Data only."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

# What OpenAI and Anthropic refuse at the top of a schema, strict or not.
ROOT_RULES = ("$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const")

_FORMATS = frozenset({"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"})
_NEVER_STRICT = frozenset(
    {"oneOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas", "dependencies"}
    | {"propertyNames", "patternProperties", "minProperties", "maxProperties", "unevaluatedProperties"}
    | {"prefixItems", "contains", "minContains", "maxContains", "uniqueItems", "unevaluatedItems"}
)
_BOUNDS = frozenset(
    {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {"minLength", "maxLength", "maxItems"}
)


@dataclass(frozen=True)
class StrictRules:
    """What a provider's strict mode takes. A function that does not fit is sent without strict mode."""

    # Keywords that it does not take, and the values of `format` that it does.
    refused: frozenset[str]
    formats: frozenset[str]
    # Keywords that may be refused. They only warn.
    unconfirmed: frozenset[str] = frozenset()
    allows_optional: bool = True
    allows_recursion: bool = True
    # Whether an `enum` may stand beside a list of types. If not, it is sent as an `anyOf`.
    allows_enum_of_types: bool = True
    allows_word_boundaries: bool = True
    most_min_items: int | None = None
    # An enum with more values than the first number may have no more characters than the second.
    long_enum: tuple[int, int] | None = None
    # Both are keyed by what strict_fit.measure counts.
    most_per_tool: Mapping[str, int] = field(default_factory=dict)
    most_per_request: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Subset:
    """The part of JSON Schema that a voice platform takes below the top. None of them takes references."""

    # What a string may have besides its type and description. None takes every keyword of every type.
    keywords: frozenset[str] | None
    formats: frozenset[str] = frozenset()
    # Whether a scalar's type may be a list with "null".
    allows_null: bool = False
    # Whether the model can fill an object that lists no properties.
    allows_free_objects: bool = True
    needs_descriptions: bool = False


@dataclass(frozen=True)
class Provider:
    """What a provider takes in a list of tools."""

    label: str
    # The patterns that names must match. None takes any name.
    tool_name: str
    argument_name: str | None = None
    # Clients put a prefix before a name, so one longer than this may overflow. It only warns.
    safe_name_length: int | None = None
    most_tools: int | None = None
    # If not, a longer list is sent whole, with a warning.
    most_tools_confirmed: bool = True
    inlines_references: bool = False
    # Whether patterns must do without \p{L} and the like. A voice platform may hand them on to OpenAI.
    needs_plain_patterns: bool = False
    # None if it has no strict mode.
    strict: StrictRules | None = None
    # None if it takes JSON Schema as a whole.
    subset: Subset | None = None


OPENAI = Provider(
    "OpenAI",
    tool_name=r"[a-zA-Z0-9_-]{1,64}",
    most_tools=128,
    most_tools_confirmed=False,
    needs_plain_patterns=True,
    strict=StrictRules(
        refused=_NEVER_STRICT | {"allOf"},
        formats=_FORMATS,
        unconfirmed=frozenset({"default", "minLength", "maxLength"}),
        allows_optional=False,
        long_enum=(250, 15_000),
        most_per_tool={
            "properties": 5000,
            "levels of nesting": 10,
            "enum values": 1000,
            "characters of names and values": 120_000,
        },
    ),
)
ANTHROPIC = Provider(
    "Anthropic",
    tool_name=r"[a-zA-Z0-9_-]{1,128}",
    argument_name=r"[a-zA-Z0-9_.-]{1,64}",
    strict=StrictRules(
        refused=_NEVER_STRICT | _BOUNDS,
        formats=_FORMATS | {"uri"},
        allows_recursion=False,
        allows_enum_of_types=False,
        allows_word_boundaries=False,
        most_min_items=1,
        most_per_request={"strict tools": 20, "optional arguments": 24, "arguments with a union type": 16},
    ),
)
GEMINI = Provider(
    "Gemini",
    tool_name=r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}",
    argument_name=r"[a-zA-Z_][a-zA-Z0-9_]{0,63}",
    most_tools=512,
)
MCP = Provider("MCP", tool_name=r"[a-zA-Z0-9_.-]{1,128}", safe_name_length=48, inlines_references=True)
VAPI = Provider(
    "Vapi",
    tool_name=r"[a-zA-Z0-9_-]{1,64}",
    inlines_references=True,
    needs_plain_patterns=True,
    subset=Subset(keywords=frozenset({"enum", "pattern", "format"}), formats=_FORMATS),
)
RETELL = Provider(
    "Retell",
    tool_name=r"[a-zA-Z0-9_-]{1,64}",
    inlines_references=True,
    needs_plain_patterns=True,
    subset=Subset(keywords=None),
)
ELEVENLABS = Provider(
    "ElevenLabs",
    tool_name=r"[a-zA-Z0-9_-]{1,64}",
    inlines_references=True,
    subset=Subset(
        keywords=frozenset({"enum"}), allows_null=True, allows_free_objects=False, needs_descriptions=True
    ),
)

PROVIDERS = {
    "openai": OPENAI,
    "openai-chat": OPENAI,
    "openai-realtime": replace(OPENAI, strict=None),
    "anthropic": ANTHROPIC,
    "gemini": GEMINI,
    "mcp": MCP,
    "vapi": VAPI,
    "retell": RETELL,
    "elevenlabs": ELEVENLABS,
}
