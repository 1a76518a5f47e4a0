"""What model providers accept, from their docs and SDKs as of autumn 2026. Data only."""

from collections.abc import Mapping
from dataclasses import dataclass, field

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
    most_min_items: int | None = None
    # Both are keyed by what strict_fit.measure counts.
    most_per_tool: Mapping[str, int] = field(default_factory=dict)
    most_per_request: Mapping[str, int] = field(default_factory=dict)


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
    # None if it has no strict mode.
    strict: StrictRules | None = None


OPENAI = Provider(
    "OpenAI",
    tool_name=r"[a-zA-Z0-9_-]{1,64}",
    most_tools=128,
    most_tools_confirmed=False,
    strict=StrictRules(
        refused=_NEVER_STRICT | {"allOf"},
        formats=_FORMATS,
        unconfirmed=frozenset({"default", "minLength", "maxLength"}),
        allows_optional=False,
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

PROVIDERS = {"openai": OPENAI, "openai-chat": OPENAI, "anthropic": ANTHROPIC, "gemini": GEMINI, "mcp": MCP}
