"""The methods of built-in values in the sandbox. Tests hold these tables to the installed Monty."""

_SET_QUERIES = "copy difference intersection isdisjoint issubset issuperset symmetric_difference union"
_TEXT = (
    "capitalize center count endswith find index isalnum isalpha isascii isdigit islower isspace istitle "
    "isupper join ljust lower lstrip partition removeprefix removesuffix replace rfind rindex rjust "
    "rpartition rsplit rstrip split splitlines startswith strip swapcase title upper zfill"
)
_DAY = "isoformat isoweekday replace strftime toordinal weekday"
_BY_TYPE = {
    "str": f"{_TEXT} casefold encode expandtabs format isdecimal isidentifier isnumeric isprintable",
    "bytes": f"{_TEXT} decode fromhex hex",
    "list": "append clear copy count extend index insert pop remove reverse sort",
    "dict": "clear copy fromkeys get items keys pop popitem setdefault update values",
    "set": f"{_SET_QUERIES} add clear discard pop remove update",
    "frozenset": _SET_QUERIES,
    "tuple": "count index",
    "int": "as_integer_ratio bit_count bit_length is_integer",
    "float": "as_integer_ratio fromhex hex is_integer",
    "date": _DAY,
    "datetime": f"{_DAY} astimezone date dst time timestamp timetz tzname utcoffset",
    "timedelta": "total_seconds",
}
TYPES = frozenset(_BY_TYPE)


def _types_with(method: str) -> tuple[str, ...]:
    return tuple(kind for kind, methods in _BY_TYPE.items() if method in methods.split())


_ALL_METHODS = {method for methods in _BY_TYPE.values() for method in methods.split()}
# Monty can call these but not read them as values. Each name gives the types that have it.
METHODS = {method: _types_with(method) for method in sorted(_ALL_METHODS)}

# Attributes that Monty lacks and the prelude supplies.
SUPPLIED = frozenset({"__class__", "expandtabs", "maketrans", "translate", "msg", "lineno", "colno", "pos"})

_NUMBER = "Use the number itself."
_BYTES = 'Go through hexadecimal: `int(data.hex(), 16)` or `bytes.fromhex(f"{number:08x}")`.'
_NEW_TIME = "Use `air.time()`, which also reads ISO 8601 text."
_TIME_PARTS = "Use `strftime`, or attributes such as `year` and `hour`."
_NEW_ERROR = "Raise a new exception with the whole message."
_JSON = "Use `json.loads(text)` and `json.dumps(value, default=...)`."
_FIELDS = 'Write out the fields in a dict: `{"name": item.name}`.'

# Attributes that Monty lacks, each with its rewrite.
MISSING = {
    "format_map": "Write `text.format(**values)`.",
    "difference_update": "Write `items -= set(other)`.",
    "intersection_update": "Write `items &= set(other)`.",
    "symmetric_difference_update": "Write `items ^= set(other)`.",
    "denominator": "Use `as_integer_ratio()`.",
    "imag": _NUMBER,
    "isocalendar": 'Write `int(moment.strftime("%V"))` for the week, and `%G` for its year.',
    "errno": "Use `str(error)`.",
    "strerror": "Use `str(error)`.",
    "__dict__": _FIELDS,
    **dict.fromkeys(("real", "numerator", "conjugate"), _NUMBER),
    **dict.fromkeys(("to_bytes", "from_bytes"), _BYTES),
    **dict.fromkeys(("now", "utcnow", "today", "combine", "strptime"), _NEW_TIME),
    **dict.fromkeys(("fromisoformat", "fromisocalendar", "fromtimestamp", "utcfromtimestamp"), _NEW_TIME),
    **dict.fromkeys(("min", "max", "resolution", "fromordinal"), _NEW_TIME),
    **dict.fromkeys(("ctime", "timetuple", "utctimetuple", "fold"), _TIME_PARTS),
    **dict.fromkeys(("add_note", "with_traceback", "__traceback__"), _NEW_ERROR),
    **dict.fromkeys(("JSONDecoder", "JSONEncoder"), _JSON),
}
