"""Functions that import libraries: what the checker says, what the scanner finds, and how they run."""

import json
from textwrap import dedent

import pytest

from functions_app.airscript.checker import check_code, check_library
from functions_app.airscript.libraries import MOST_LIBRARIES, library_members, library_name_problem
from functions_app.airscript.scanner import scan_variables
from functions_app.formats.function.pair import Pair
from functions_app.runtime.script import script_tool
from tests.support.calling import call

CRM = dedent('''\
    """Customers."""
    LIMIT = 3
    seen = []


    class Missing(LookupError):
        pass


    class Customer:
        def __init__(self, name):
            self.name = name

        @property
        def shout(self):
            return self.name.upper()


    def setting(air, name):
        return air.get_config(name)


    async def find(air, email, *, limit=LIMIT):
        """Finds a customer.

        Or fails.
        """
        seen.append(email)
        await air.sleep(0)
        if not email:
            raise Missing("nobody")
        return Customer(air.get_config("crm_prefix", "") + email)


    def share(total, people):
        return total / people
''')
LIBRARIES = {"crm": CRM}


def code_of(top, body):
    """The body starts two lines after `top`."""
    lines = "".join(f"    {line}\n" for line in dedent(body).strip().split("\n"))
    return f"{top}\nasync def run(air):\n{lines}"


def problems(top, body="air.reply_to_llm(1)", libraries=LIBRARIES, declared=()):
    return check_code(code_of(top, body), file="f.py", declared=declared, libraries=libraries)


def found(top, body="air.reply_to_llm(1)", **options):
    return [(problem.code, problem.line) for problem in problems(top, body, **options)]


def ran(top, body, libraries=LIBRARIES, **options):
    assert [each for each in problems(top, body, libraries) if each.severity == "error"] == []
    pair = Pair("f", code_of(top, body), json.dumps({"name": "f", "description": "d"}))
    return call(script_tool(pair, libraries), **options)


FORMS = [
    ("from lib.crm import find", "find"),
    ("from lib.crm import find as look", "look"),
    ("from lib.crm import *", "find"),
    ("import lib.crm", "lib.crm.find"),
    ("import lib.crm as c", "c.find"),
    ("from lib import crm", "crm.find"),
    ("from lib import crm as c", "c.find"),
]


@pytest.mark.parametrize(("top", "find"), FORMS)
def test_every_form_of_import_runs(top, find):
    body = f"air.reply_to_llm((await {find}(air, 'ann')).shout)"
    assert problems(top, body) == []
    assert ran(top, body, variables={"crm_prefix": "dr "}).reply == "DR ANN"


@pytest.mark.parametrize(("top", "find"), FORMS)
def test_a_missing_await_is_caught_across_files(top, find):
    [problem] = problems(top, f"air.reply_to_llm({find}(air, 'ann'))")
    assert (problem.code, problem.line, problem.fix.text) == ("missing_await", 3, "await ")


COMMON = {
    "common": dedent("""\
        import collections, re
        from datetime import timedelta
        from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

        WORD = re.compile("[a-z]+")
        Pair = collections.namedtuple("Pair", "left right")

        class Page(Generic[TypeVar("T")]):
            size = 2
    """),
    "json": "def two():\n    return 2\n",
}


@pytest.mark.parametrize(
    ("top", "result"),
    [
        ("from lib.common import *", "timedelta(hours=48.5).days"),
        ("from lib import common", "common.timedelta(hours=48.5).days"),
        ("from lib.common import NamedTuple\nclass Point(NamedTuple):\n    x: int", "Point(2).x"),
        ("from lib.common import *\nif TYPE_CHECKING:\n    from air import Air", "2"),
        ("from lib.common import Page", "Page[int]().size"),
        ("import lib.common\nclass Users(lib.common.Page[str]):\n    pass", "Users().size"),
        ("from lib import json", "json.two()"),
    ],
)
def test_what_a_library_hands_on_works_as_it_does_there(top, result):
    assert ran(top, f"air.reply_to_llm({result})", COMMON).reply == "2"


@pytest.mark.parametrize(
    "line", ["collections.OrderedDict()", "WORD.search('a', pos=1)", "class Longer(Pair): pass"]
)
def test_what_a_library_hands_on_is_checked_as_it_is_there(line):
    body = f"{line}\nair.reply_to_llm(1)"
    assert found("from lib.common import *", body, libraries=COMMON) == [("unsupported", 3)]


def test_a_name_is_followed_through_a_library_that_hands_it_on():
    libraries = {**LIBRARIES, "all": "from lib.crm import *"}
    top = "from lib.all import find"
    assert found(top, "air.reply_to_llm(find(air, 'a'))", libraries=libraries) == [("missing_await", 3)]
    assert ran(top, "air.reply_to_llm((await find(air, 'a')).name)", libraries).reply == "a"


def test_a_star_passes_over_a_name_that_was_never_set_but_not_over_a_failure():
    library = "if len('') > 0:\n    never = 1\nfor item in []:\n    pass\nsure = 2"
    assert ran("from lib.a import *", "air.reply_to_llm(sure)", {"a": library}).reply == "2"
    failed = ran("from lib.a import *", "air.reply_to_llm(x)", {"a": "x = 1\nraise ImportError('no')"})
    assert (failed.error.message, failed.error.line) == ("ImportError: no (in lib/a.py, line 2)", 1)


def test_awaiting_a_librarys_plain_function_is_caught():
    assert found("from lib import crm", "air.reply_to_llm(await crm.share(1, 2))") == [("needless_await", 3)]


def test_a_library_may_await_what_it_is_given_and_hand_back_calls_to_await():
    library = dedent("""
        async def both(air, calls):
            return await air.gather(*calls)

        def naps(air):
            return [air.sleep(0), air.sleep(0)]
    """)
    assert check_library("calls", library.split("\n\n")[1]) == []
    body = "air.reply_to_llm(await both(air, [air.sleep(0), *naps(air)]))"
    assert ran("from lib.calls import both, naps", body, {"calls": library}).reply == "[null, null, null]"


@pytest.mark.parametrize(
    ("top", "body", "code", "words"),
    [
        ("import lib.crms", "", "unknown_library", "Did you mean `lib.crm`?"),
        ("from lib import CRM", "", "unknown_library", "Did you mean `lib.crm`?"),
        ("from lib.billing import x", "", "unknown_library", "lib/billing.py"),
        ("import lib.crm.find", "", "unknown_library", "one file"),
        ("import lib", "", "unknown_library", "Name the library"),
        ("import lib.crm", "lib.other.x()", "unknown_library", "import lib.other"),
        ("from lib.crm import fnd", "", "unknown_member", "Did you mean `find`?"),
        ("from lib import crm", "print(crm.LIMT)", "unknown_member", "Did you mean `LIMIT`?"),
        ("from lib.crm import *", "print(nothing_like_it)", "undefined_name", "nothing_like_it"),
        ("from lib.crm import find", "await find('a')", "bad_call", "missing a required argument: 'email'"),
        ("from lib import crm", "await crm.find(air, 'a', top=1)", "bad_call", "top"),
    ],
)
def test_a_wrong_use_of_a_library_is_one_clear_error(top, body, code, words):
    [problem] = problems(top, f"{body}\nair.reply_to_llm(1)")
    assert (problem.severity, problem.code) == ("error", code)
    assert words in problem.message


def test_a_cycle_is_an_error_for_the_libraries_in_it_and_for_their_importers():
    libraries = {"a": "from lib.b import *\nx = 1", "b": "from lib.a import *"}
    [problem] = check_library("a", libraries["a"], libraries={"a": "x = 1", "b": libraries["b"]})
    assert (problem.file, problem.code) == ("lib/a.py", "import_cycle")
    assert "lib.a → lib.b → lib.a" in problem.message
    assert found("import lib.b", libraries=libraries) == [("import_cycle", 1)]
    assert [each.code for each in check_library("a", "import lib.a")] == ["import_cycle"]


def test_what_a_library_lacks_is_reported_where_it_is_imported():
    assert (
        "`lib.a` imports `lib.gone`"
        in problems("import lib.a", libraries={"a": "import lib.gone"})[0].message
    )
    assert found("from lib.a import f", libraries={"a": "def f(:"}) == [("bad_library", 1)]


def test_a_library_is_checked_like_a_function_but_has_no_run():
    assert check_library("crm", CRM) == []
    code = "async def run(air):\n    air.http_get('u')\n    air.replay(1)"
    assert [each.code for each in check_library("x", code)] == [
        "bad_library",
        "missing_await",
        "unknown_member",
    ]


def test_a_librarys_parameter_is_not_taken_for_what_the_library_itself_passes():
    code = "def keys(value):\n    return value.keys()\n\ndef f(air):\n    return keys(air.uuid())"
    assert check_library("x", code) == []


def test_the_longest_chain_of_libraries_runs_and_one_more_is_refused():
    def chain(length):
        libraries = {f"n{index}": f"from lib.n{index + 1} import end" for index in range(1, length)}
        return {**libraries, f"n{length}": "end = 'far'"}

    top = "from lib.n1 import end"
    assert ran(top, "air.reply_to_llm(end)", chain(MOST_LIBRARIES)).reply == "far"
    assert found(top, libraries=chain(MOST_LIBRARIES + 1)) == [("too_big", 1)]
    assert found(top, libraries=chain(2000)) == [("too_big", 1)]


def test_the_scanner_follows_imports_and_the_names_that_a_helper_is_given():
    libraries = {**LIBRARIES, "outer": "from lib.crm import setting", "unused": "air.get_config('never')"}
    body = "air.reply_to_llm([air.get_config('own'), setting(air, 'crm_api_key')])"
    uses = scan_variables(code_of("from lib.outer import setting", body), libraries)
    assert [(use.name, use.secret, use.required) for use in uses] == [
        ("own", False, True),
        ("crm_api_key", True, True),
        ("crm_prefix", False, False),
    ]
    result = ran("from lib.outer import setting", body, libraries, variables={"crm_api_key": "hush-hush-1"})
    assert result.error is None
    assert "hush" not in result.reply


def test_a_computed_name_is_flagged_where_it_is_passed_and_hides_no_other():
    top = "from lib.crm import setting"
    body = "air.reply_to_llm(setting(air, 'known'))\nsetting(air, air.uuid())"
    assert found(top, body) == [("computed_variable", 4)]
    assert "known" in [use.name for use in scan_variables(code_of(top, body), LIBRARIES)]


def test_a_library_can_read_the_arguments_and_reply_for_the_function():
    libraries = {"echo": "def answer(air):\n    air.reply_to_llm([air.args['city'], air.args.get('other')])"}
    assert found("from lib import echo", "echo.answer(air)", libraries=libraries, declared=["city"]) == []
    assert found("from lib import echo", "print(echo)", libraries=libraries) == [("no_reply", 2)]


def test_each_file_has_its_own_names_and_each_call_starts_afresh():
    top = (
        "from lib import crm\nimport lib.crm\nLIMIT = 9\ndef max(*values): return 'mine'\nfrom lib.m import *"
    )
    libraries = {**LIBRARIES, "m": "def biggest(): return max(1, 2)"}
    body = "await crm.find(air, 'a')\nair.reply_to_llm([lib.crm.seen, crm.LIMIT, LIMIT, max(), biggest()])"
    for _ in range(2):
        assert json.loads(ran(top, body, libraries).reply) == [["a"], 3, 9, "mine", 2]


@pytest.mark.parametrize("caught", ["crm.Missing", "LookupError", "Exception"])
def test_a_librarys_exception_class_is_caught_in_the_function(caught):
    body = f"""
        try:
            await crm.find(air, "")
        except {caught} as error:
            air.reply_to_llm([str(error), isinstance(error, LookupError)])
    """
    assert ran("from lib import crm", body).reply == '["nobody", true]'


def test_a_function_can_extend_a_librarys_classes():
    top = "from lib.crm import Customer, Missing\nclass Gone(Missing): pass\nclass Vip(Customer): pass"
    body = """
        try:
            raise Gone(Vip("a").shout)
        except Missing as error:
            air.reply_to_llm(str(error))
    """
    assert ran(top, body).reply == "A"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("crm.share(1, 0)", "ZeroDivisionError: division by zero (in lib/crm.py, line 36)"),
        ("await crm.find(air, '')", "Missing: nobody (in lib/crm.py, line 31)"),
        ("1 / 0", "ZeroDivisionError: division by zero"),
    ],
)
def test_a_failure_names_the_library_and_its_line(body, message):
    error = ran("from lib import crm", f"air.reply_to_llm(1)\n{body}").error
    assert (error.code, error.message, error.line) == ("script_error", message, 4)


def test_a_library_that_fails_as_it_loads_is_named():
    error = ran("import lib.bad", "air.reply_to_llm(1)", {"bad": "\nx = int('x')"}).error
    assert error.message.endswith("(in lib/bad.py, line 2)")
    assert error.line == 1


def test_an_import_works_after_the_call_was_parked(monkeypatch):
    monkeypatch.setattr("functions_app.airscript.sandbox.LINGER_SECONDS", 0)
    body = "await air.sleep(0.05)\nfrom lib import crm\nair.reply_to_llm(crm.LIMIT)"
    assert ran("", body).reply == "3"


def test_a_librarys_members_are_listed_for_completion():
    members = {member.name: member for member in library_members(CRM + "_private = 1")}
    assert list(members) == ["LIMIT", "seen", "Missing", "Customer", "setting", "find", "share"]
    assert members["find"].usage == "await find(air, email, *, limit=LIMIT)"
    assert members["find"].summary == "Finds a customer."


@pytest.mark.parametrize("name", ["", "a-b", "1a", "_a", "class", "a.b", "é", "a\n", "a" * 61])
def test_a_name_that_cannot_be_imported_is_refused(name):
    assert library_name_problem(name)
    assert library_name_problem("a" * 60) is None
