"""The methods of built-in values in the sandbox. Tests hold these tables to the installed Monty."""

_SET_QUERIES = "copy difference intersection isdisjoint issubset issuperset symmetric_difference union"
_TEXT = (
    "capitalize center count endswith find index isalnum isalpha isascii isdigit islower isspace istitle "
    "isupper join ljust lower lstrip partition removeprefix removesuffix replace rfind rindex rjust "
    "rpartition rsplit rstrip split splitlines startswith strip swapcase title upper zfill"
)
_DAY = "isoformat isoweekday replace strftime toordinal weekday"
_LIST = "append clear copy count extend index insert pop remove reverse"
_DICT = "clear copy fromkeys get items keys pop popitem setdefault update values"
_BY_TYPE = {
    "str": f"{_TEXT} casefold encode expandtabs format isdecimal isidentifier isnumeric isprintable",
    "bytes": f"{_TEXT} decode fromhex hex",
    "list": f"{_LIST} sort",
    "dict": _DICT,
    "defaultdict": _DICT,
    "Counter": f"{_DICT} elements most_common subtract total",
    "deque": f"{_LIST} appendleft extendleft popleft rotate",
    "set": f"{_SET_QUERIES} add clear discard pop remove update",
    "frozenset": _SET_QUERIES,
    "tuple": "count index",
    "int": "as_integer_ratio bit_count bit_length is_integer",
    "float": "as_integer_ratio fromhex hex is_integer",
    "date": _DAY,
    "datetime": f"{_DAY} astimezone date dst time timestamp timetz tzname utcoffset",
    "time": "dst isoformat replace strftime tzname utcoffset",
    "timedelta": "total_seconds",
    "timezone": "dst tzname utcoffset",
    "_lru_cache_wrapper": "cache_clear cache_info",
    "writer": "writerow writerows",
    "DictWriter": "writeheader writerow writerows",
}
TYPES = frozenset(_BY_TYPE)


def _types_with(method: str) -> tuple[str, ...]:
    return tuple(kind for kind, methods in _BY_TYPE.items() if method in methods.split())


_ALL_METHODS = {method for methods in _BY_TYPE.values() for method in methods.split()}
# Monty can call these but not read them as values. Each name gives the types that have it.
METHODS = {method: _types_with(method) for method in sorted(_ALL_METHODS)}

# Attributes that Monty lacks and the prelude supplies.
SUPPLIED = frozenset({"__class__", "expandtabs", "maketrans", "translate", "msg", "lineno", "colno", "pos"})
# The methods of a set that Monty calls with only one other set.
TAKING_MANY_SETS = ("difference", "intersection", "union", "update")
# Attributes that hold a function, which Monty can read but not call in the same step.
HOLDING_FUNCTIONS = ("default_factory", "func")

# The methods of dates and times that the prelude supplies or mends, apart so that few programs carry them.
OF_TIMES = frozenset(
    {"now", "utcnow", "today", "combine", "strptime", "isocalendar"}
    | {"fromisoformat", "fromisocalendar", "fromordinal", "fromtimestamp", "utcfromtimestamp"}
)

_NUMBER = "Use the number itself."
_BYTES = 'Go through hexadecimal: `int(data.hex(), 16)` or `bytes.fromhex(f"{number:08x}")`.'
_OF_THE_CLASS = "Ask the class, as in `datetime.max`, or use the builtins `min` and `max`."
_TIME_PARTS = "Use `strftime`, or attributes such as `year` and `hour`."
_NEW_ERROR = "Raise a new exception with the whole message."
_JSON = "Use `json.loads(text)` and `json.dumps(value, default=...)`."
_FIELDS = 'Use `dataclasses.asdict`, or write out the fields in a dict: `{"name": item.name}`.'

# Attributes that Monty lacks, each with its rewrite.
MISSING = {
    "format_map": "Write `text.format(**values)`.",
    "difference_update": "Write `items -= set(other)`.",
    "intersection_update": "Write `items &= set(other)`.",
    "symmetric_difference_update": "Write `items ^= set(other)`.",
    "denominator": "Use `as_integer_ratio()`.",
    "imag": _NUMBER,
    "cache_parameters": "Keep the size in a constant.",
    "errno": "Use `str(error)`.",
    "strerror": "Use `str(error)`.",
    "__dict__": _FIELDS,
    **dict.fromkeys(("real", "numerator", "conjugate"), _NUMBER),
    **dict.fromkeys(("to_bytes", "from_bytes"), _BYTES),
    **dict.fromkeys(("min", "max", "resolution"), _OF_THE_CLASS),
    **dict.fromkeys(("ctime", "timetuple", "utctimetuple", "fold"), _TIME_PARTS),
    **dict.fromkeys(("add_note", "with_traceback", "__traceback__"), _NEW_ERROR),
    **dict.fromkeys(("JSONDecoder", "JSONEncoder"), _JSON),
}
