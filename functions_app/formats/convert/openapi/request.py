"""One operation's request, gathered as pieces of Python and then written out as a function."""

from dataclasses import dataclass, field

from functions_app.formats.convert.names import Names, argument_name
from functions_app.formats.convert.python_text import bracketed, literal, run_function
from functions_app.formats.schema.structure import Schema
from functions_app.formats.yaml.source import shown
from functions_app.json_types import JsonObject

# Source code that goes below `run`, in this order, in each generated function that needs it.
HELPERS = {
    "joined": '''\
def joined(value, separator):
    """A list's items, or an object's names and values, as one text."""
    if isinstance(value, dict):
        value = [part for pair in value.items() if pair[1] is not None for part in pair]
    return separator.join([as_text(item) for item in value or [] if item is not None]) or None
''',
    "repeated": '''\
def repeated(value):
    """A list goes as one field for each item."""
    return [as_text(item) for item in value] if isinstance(value, list) else as_text(value)
''',
    "spread": '''\
def spread(value):
    """An object goes as one field for each property."""
    return {name: repeated(item) for name, item in (value or {}).items()}
''',
    "nested": '''\
def nested(name, value):
    """An object goes as fields such as name[key]."""
    if not isinstance(value, (dict, list)):
        return {name: as_text(value)}
    fields = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        fields.update(nested(f"{name}[{key}]", item))
    return fields
''',
    "parts": '''\
def parts(fields):
    """In a multipart body, a part without a file name is a plain field."""
    pairs = []
    for name, value in fields.items():
        for item in value if isinstance(value, list) else [value]:
            pairs.append((name, (None, as_text(item))))
    return pairs
''',
    "as_json": """\
def as_json(value):
    return None if value is None else json.dumps(value)
""",
    "as_text": '''\
def as_text(value):
    """A value as JSON spells it: true, not True."""
    return value if value is None or isinstance(value, str) else json.dumps(value)
''',
}
# The helper that each helper calls.
_NEEDS = {
    "joined": "as_text",
    "repeated": "as_text",
    "nested": "as_text",
    "parts": "as_text",
    "spread": "repeated",
}
# The variables that the generated code has of its own.
_LOCALS = (
    "base_url",
    "url",
    "params",
    "headers",
    "cookies",
    "auth",
    "fields",
    "files",
    "body",
    "response",
    "status",
)
_COOKIE_HEADER = '"; ".join([f"{name}={value}" for name, value in cookies.items() if value]) or None'


@dataclass(frozen=True)
class Argument:
    """One argument of the generated function."""

    name: str
    schema: Schema
    required: bool
    # The expression that gives its value.
    read: str


@dataclass
class Request:
    """The pieces of one generated function. Its lines, entries and keywords are Python source."""

    method: str
    # Percent-encoded, so that it is safe in an f-string, with a {local} for each value.
    path: str = ""
    # The document's server object that it goes to.
    server: JsonObject = field(default_factory=dict)
    # The comment that says how its token signs in.
    mark: list[str] = field(default_factory=list)
    # The lines that set `base_url`.
    base_url: list[str] = field(default_factory=list)
    arguments: list[Argument] = field(default_factory=list)
    # Lines that come before the address, and those that build the body.
    setup: list[str] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    # The entries of a dict for each of query, header and cookie.
    entries: dict[str, list[str]] = field(default_factory=lambda: {"query": [], "header": [], "cookie": []})
    # Where a credential already goes, as (place, lower-case name).
    filled: set[tuple[str, str]] = field(default_factory=set)
    # Whether a security scheme applies.
    is_signed_in: bool = False
    # The expression for each scheme's key, by the bare name of its field. A bearer token's is empty.
    keys: dict[str, str] = field(default_factory=dict)
    # Further keyword arguments of air.http_request, such as json=body.
    keywords: list[str] = field(default_factory=list)
    answers_with_file: bool = False
    notes: list[str] = field(default_factory=list)
    locals: Names = field(default_factory=lambda: Names([*_LOCALS, *HELPERS]))
    _helpers: set[str] = field(default_factory=set)

    def add_argument(self, name: str, schema: Schema, *, place: str, required: bool) -> Argument:
        """Declares an argument for one of the API's values, renamed if its name is unusable or taken."""
        taken = [argument.name for argument in self.arguments]
        usable = argument_name(name)
        if usable in taken:
            usable = Names(taken).claim(argument_name(f"{place}_{usable}"))
        if usable != name:
            self.notes.append(f'The {place} value {shown(name)} is the argument "{usable}".')
        if required:
            read = f"air.args[{literal(usable)}]"
        else:
            read = f"air.args.get({literal(usable)})"
        argument = Argument(usable, schema, required, read)
        self.arguments.append(argument)
        return argument

    def put(self, place: str, name: str, expression: str) -> None:
        """Adds a field to the query, the headers or the cookies."""
        self.entries[place].append(f"{literal(name)}: {expression}")

    def call(self, helper: str, *expressions: str) -> str:
        """Writes a call of one of HELPERS, and sees to it that the code will define it."""
        self._helpers.add(helper)
        if helper in _NEEDS:
            self.call(_NEEDS[helper])
        return f"{helper}({', '.join(expressions)})"

    def parameters(self) -> Schema:
        return {
            "type": "object",
            "properties": {argument.name: argument.schema for argument in self.arguments},
            "required": [argument.name for argument in self.arguments if argument.required],
            "additionalProperties": False,
        }

    def code(self) -> str:
        """Writes the whole of NAME.py."""
        lines = [*self.base_url, *self.setup, f'url = f"{{base_url}}{self.path}"']
        headers = self.entries["header"]
        keywords = [literal(self.method), "url"]
        cookies = self.entries["cookie"]
        if cookies:
            lines += bracketed("cookies = {", cookies, "}")
            headers = [*headers, f'"Cookie": {_COOKIE_HEADER}']
        for name, entries in (("params", self.entries["query"]), ("headers", headers)):
            if entries:
                lines += bracketed(f"{name} = {{", entries, "}")
                keywords.append(f"{name}={name}")
        sending = bracketed("response = await air.http_request(", keywords + self.keywords, ")")
        run = run_function(self.mark, lines + self.body, sending + self._replies())
        helpers = [code for name, code in HELPERS.items() if name in self._helpers]
        return "\n\n".join([run, *helpers])

    def _replies(self) -> list[str]:
        success = 'response["text"] or f"Done (HTTP {status})."'
        if self.answers_with_file:
            success = 'f"The API answered with a file (HTTP {status}), which cannot be passed on."'
        return [
            'status = response["status"]',
            'if response["ok"]:',
            f"    air.reply_to_llm({success})",
            "elif status:",
            "    air.reply_to_llm(f\"The request failed with HTTP {status}. {response['text'][:2000]}\")",
            "else:",
            "    air.reply_to_llm(f\"The API did not answer. {response['error']}\")",
        ]
