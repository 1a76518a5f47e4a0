"""What to write in place of a module, or of a part of one, that AirScript lacks."""

from functions_app.airscript.modules import MODULES, allowed_modules

_REQUESTS = "Use `await air.http_get(url)`, `air.http_post` or `air.http_request`."
_SLICE = "In place of `pos` and `endpos`, slice the text."
_NO_ORDERING = "Objects cannot be ordered here. Sort with `key=`, such as `key=lambda item: item.price`."

# The advice for each of the modules that a key lists. One that is allowed as a rule is here for the
# consoles that leave it out.
_FOR_MODULES = {
    "requests httpx aiohttp http urllib3 urllib.request socket ssl": _REQUESTS,
    "urllib.error": "A request that fails does not raise. Read the `status` that `air.http_request` gives.",
    "urllib": "Write `import urllib.parse` for URLs, and `await air.http_get(url)` for requests.",
    "urllib.parse": "Use `air.url_quote(text)`, and `params=` on a request.",
    "os dotenv configparser": 'Use `air.get_config("name")` for settings. AirScript has no files.',
    "pathlib shutil tempfile glob": "AirScript has no files. Fetch data with `air.http_get`.",
    "sys": "For `sys.maxsize`, use `math.inf`. Read the arguments from `air.args`, and end with `return`.",
    "argparse subprocess": "Read the arguments from `air.args`, log with `print`, and end with `return`.",
    "pydantic attr attrs marshmallow jsonschema": (
        "The function's definition describes and validates `air.args`. For other data, use a dict or a "
        "`dataclasses.dataclass`."
    ),
    "xml lxml xmltodict defusedxml feedparser": "Use `air.parse_xml(text)`, which gives dicts and lists.",
    "bs4 html.parser html2text markdownify": "Use `air.html_to_text(html)`, which gives Markdown.",
    "enum": 'Use constants, such as `OPEN = "open"`, on their own or in a plain class.',
    "logging loguru warnings traceback": "Use `print`, which writes to the run's log.",
    "pprint": "Use `print(json.dumps(value, indent=2))`.",
    "operator": 'Use a `lambda`, such as `key=lambda row: row["price"]`.',
    "abc": "Use a plain class, whose methods raise `NotImplementedError`.",
    "contextlib": "Use `try`, or a class with `__enter__` and `__exit__`.",
    "collections.abc typing_extensions": "Import these names from `typing`.",
    "air": "`run` receives `air`. Import its type only under `if TYPE_CHECKING:`.",
    "fractions": "Use `decimal.Decimal`, or whole numbers.",
    "numpy pandas scipy": "Use lists and dicts, with `math`, `statistics` and `csv`.",
    "threading concurrent multiprocessing asyncio": "Use `await air.gather(…)` to overlap several calls.",
    "tenacity backoff retry": "Pass `retries=` to the request, or loop with `await air.sleep(seconds)`.",
    "smtplib email": "Use `await air.send_email(to, subject, body)`.",
    "secrets uuid random": "Use `air.uuid()` for a random identifier.",
    "re regex": "Use `air.find_all(pattern, text)` or `air.replace(pattern, replacement, text)`.",
    "datetime time zoneinfo pytz dateutil calendar arrow pendulum": (
        'Use `air.time(value, time_zone="Europe/London")`, which reads dates and knows time zones.'
    ),
    "base64": "Use `air.base64_encode(text)`, or `auth=(user, password)` on a request.",
    "hmac hashlib": "Use `air.hmac_sha256(key, message)`.",
    "html": "Use `air.escape_html(text)`.",
    "math": "Use `round`, `abs`, `//` and `**`.",
    "typing __future__": "Remove this line. Annotations work without it.",
    "json.decoder": "Write `from json import JSONDecodeError`.",
    "json simplejson ujson": "`json` is always there: write `json.loads(text)` and `json.dumps(value)`.",
}
# The advice for each of the members, or keywords, that a key lists.
_FOR_MEMBERS = {
    "collections.OrderedDict": (
        "Use a dict, which keeps its order. `d[key] = d.pop(key)` moves a key to the end."
    ),
    "collections.ChainMap": "Merge the dicts: `defaults | chosen`.",
    "collections.UserDict collections.UserList collections.UserString": "Keep the value in an attribute.",
    "collections.abc": _FOR_MODULES["collections.abc typing_extensions"],
    "collections.Counter().most_common:n": "Pass the number alone: `most_common(3)`.",
    "csv.DictWriter().writerow csv.DictWriter().writerows": "Pass it without its name.",
    "json.load:parse_float json.load:parse_int": "Use `json.loads(file.read(), …)`.",
    "json.decoder": "Write `JSONDecodeError` straight after the module's name.",
    "uuid.uuid1": "Use `uuid.uuid4`.",
    "string.Formatter": "Use `str.format`.",
    "base64.encode base64.decode": "Use `base64.encodebytes` and `base64.decodebytes`.",
    "csv.Sniffer csv.register_dialect csv.unregister_dialect": 'Pass the format itself: `delimiter=";"`.',
    "csv.field_size_limit": "The limit is fixed at 131,072 characters.",
    "dataclasses.InitVar": "Use an ordinary field, or write `__init__` yourself.",
    "dataclasses.KW_ONLY": "Use `field(kw_only=True)`.",
    "dataclasses.make_dataclass": "Write the class out, with `@dataclass`.",
    "dataclasses.dataclass:order functools.total_ordering": _NO_ORDERING,
    "datetime.tzinfo": "Use `datetime.timezone`, or `air.time(time_zone=…)` for a named zone.",
    "datetime.now datetime.strptime datetime.fromisoformat datetime.utcnow datetime.fromtimestamp": (
        "This is the module. Write `from datetime import datetime` to get the class."
    ),
    "datetime.date().replace datetime.datetime().replace datetime.time().replace": "Name each: `year=2030`.",
    "functools.cmp_to_key": "Give `key=` a function of one item. A tuple sorts by several things.",
    "functools.singledispatch functools.singledispatchmethod": "Use `isinstance` or `match`.",
    "functools.partialmethod": "Write a method that calls the other.",
    "hashlib.file_digest": "Hash the bytes: `hashlib.sha256(data)`.",
    "hashlib.scrypt": "Use `hashlib.pbkdf2_hmac`.",
    "random.SystemRandom": "Use `air.uuid()` for a value that nobody can guess.",
    "re.RegexFlag re.L re.LOCALE re.DEBUG": "Use `re.I`, `re.M`, `re.S`, `re.X` and `re.A`.",
    "re.Scanner re.Pattern().scanner": "Use `finditer`, and each match's `lastgroup`.",
    "re.Pattern().search re.Pattern().match re.Pattern().fullmatch": _SLICE,
    "re.Pattern().findall re.Pattern().finditer": _SLICE,
    "statistics.geometric_mean": "Write `math.prod(values) ** (1 / len(values))`.",
    "statistics.harmonic_mean": "Write `len(values) / sum(1 / value for value in values)`.",
    "typing.get_type_hints typing.get_args typing.get_origin": (
        "Annotations are not kept when the code runs. Keep what you need in a constant."
    ),
    "typing.runtime_checkable": "Remove it, and test with `hasattr`.",
    "asyncio.run asyncio.get_event_loop asyncio.get_running_loop": "Use `await`. The console calls `run`.",
    "asyncio.create_task asyncio.ensure_future asyncio.TaskGroup asyncio.wait asyncio.as_completed": (
        "Pass the calls to `asyncio.gather`."
    ),
    "asyncio.wait_for asyncio.timeout": "Pass `timeout=` to the request.",
    "asyncio.Semaphore": "Gather a few calls at a time, with `itertools.batched`.",
    "io.BytesIO": "Use the bytes themselves.",
    "json.JSONDecoder json.JSONEncoder": "Use `json.loads(text)` and `json.dumps(value, default=...)`.",
    "urllib.request": _REQUESTS,
}
# The advice for a keyword, or for the attribute of a class, whatever it belongs to.
_FOR_LAST_NAMES = {
    "cls": "Pass `default=` a function, or convert the value first.",
    "object_hook parse_constant": "Convert the result after loading it.",
    "object_pairs_hook": "Convert the result after loading it; dicts keep their order.",
    "strict": 'Escape the control characters first: `text.replace("\\n", "\\\\n")`.',
    "check_circular": "Remove it.",
    "ctime timetuple utctimetuple fold": "Use `strftime`, `timestamp()`, or attributes such as `year`.",
    "min max resolution utc from_float": "Ask the class for it, not an instance.",
    "fromutc": "Use `astimezone`.",
}


def _spread(table: dict[str, str]) -> dict[str, str]:
    return {name: advice for names, advice in table.items() for name in names.split()}


MODULE_ADVICE = _spread(_FOR_MODULES)
_MEMBER_ADVICE = _spread(_FOR_MEMBERS)
_LAST_NAME_ADVICE = _spread(_FOR_LAST_NAMES)


def refusal_of(module: str) -> str:
    """Says why a module cannot be imported, and what to write instead."""
    if module.startswith("."):
        return "A relative import is not available. Put shared code in a library: `from lib.crm import name`."
    advice = MODULE_ADVICE.get(module) or MODULE_ADVICE.get(module.partition(".")[0])
    if module in MODULES:
        return f"`{module}` is turned off here, by the setting AIRSCRIPT_MODULES. {advice or _choices()}"
    return f"`{module}` is not available. {advice or _choices()}"


def _choices() -> str:
    return f"AirScript has `air`, your libraries, and only these modules: {', '.join(allowed_modules())}."


def advice_for(name: str) -> str | None:
    """Gives the rewrite for a member, by its full name, or for a keyword, as `function:keyword`."""
    if name in _MEMBER_ADVICE:
        return _MEMBER_ADVICE[name]
    if name.startswith(("json.", "datetime.", "decimal.")):
        return _LAST_NAME_ADVICE.get(name.replace(":", ".").rpartition(".")[2])
    return None
