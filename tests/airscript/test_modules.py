"""Importing modules: the forms, the advice and fixes, annotations, and the setting that narrows the list."""

import pytest

from console.cli import main
from functions_app.airscript.checker import check_code, check_library
from functions_app.airscript.checks.imports import MOST_STARS
from functions_app.airscript.modules import allowed_modules
from functions_app.limits import SettingError
from tests.support.fixes import apply_fix
from tests.support.snippets import DEFINITION, as_function, call, errors_in, in_sandbox


def function(top, result="'done'"):
    return f"{top}\n\nasync def run(air):\n    air.reply_to_llm(str({result}))\n"


def reply(code):
    assert errors_in(code) == []
    return in_sandbox(code)


@pytest.mark.parametrize(
    ("top", "result"),
    [
        ("import math", "math.isqrt(4)"),
        ("import math as m, re as patterns", "patterns.sub('a', str(m.isqrt(4)), 'a')"),
        ("from re import sub as swap", "swap('a', '2', 'a')"),
        ("from math import *", "isqrt(4)"),
        ("from re import *", "compile('2').search('123').group()"),
        ("from datetime import *", "timedelta(hours=48.5).days"),
        ("def max(*values):\n    return 2\nfrom re import *", "max(7, 8)"),
        ("import urllib.parse", "urllib.parse.unquote('%32')"),
        ("import urllib.parse as urls", "urls.unquote('%32')"),
        ("from urllib import parse", "parse.unquote('%32')"),
        ("from json import loads", "loads('2')"),
        ("try:\n    import statistics\nexcept ImportError:\n    statistics = None", "statistics.mode([2])"),
        ("def two():\n    from decimal import Decimal\n    return Decimal(2)", "two()"),
    ],
)
def test_a_module_is_imported_in_every_usual_form(top, result):
    assert reply(function(top, result)) == "2"


def test_a_file_has_only_so_many_stars():
    assert errors_in(function("from typing import *\n" * MOST_STARS)) == []
    [problem] = errors_in(function("from typing import *\n" * 100))
    assert (problem.code, problem.line) == ("too_big", MOST_STARS + 1)


def test_a_star_brings_only_the_modules_own_names():
    [problem] = errors_in(function("from math import *", "sqrtt(4)"))
    assert problem.code == "undefined_name"


@pytest.mark.parametrize("name", ["re", "time", "datetime", "collections", "itertools", "typing"])
def test_no_name_is_bound_unless_imported(name):
    # These make the prelude import modules of its own.
    uses = "list(enumerate('a')), air.time('2026-01-02').isocalendar(), air.time().fromisoformat('20260102')"
    assert reply(as_function(f"{name} = 'mine'\nunused = {uses}\n{name}.upper()")) == "'MINE'"
    assert "NameError" in in_sandbox(as_function(f"unused = {uses}\n{name}"))


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("import requests", "air.http_get"),
        ("from httpx import AsyncClient", "air.http_request"),
        ("from urllib import request", "air.http_get"),
        ("import urllib", "import urllib.parse"),
        ("import os.path", "air.get_config"),
        ("from pydantic import BaseModel", "definition"),
        ("import xml.etree.ElementTree as ET", "air.parse_xml"),
        ("from bs4 import BeautifulSoup", "air.html_to_text"),
        ("from html.parser import HTMLParser", "air.html_to_text"),
        ("from enum import Enum", "constants"),
        ("from json.decoder import JSONDecodeError", "from json import"),
        ("import logging", "`print`"),
        ("from zoneinfo import ZoneInfo", "time_zone="),
        ("from .crm import find", "from lib.crm import"),
        ("from air import Air", "TYPE_CHECKING"),
        ("from _host import call", "only these modules"),
        ("import _supplied_re", "only these modules"),
        ("from _supplied_re import sub", "only these modules"),
        ("import yaml", "base64, binascii"),
    ],
)
def test_any_other_import_gets_advice_that_fits(statement, advice):
    [problem] = errors_in(function(statement))
    assert (problem.code, problem.line) == ("import", 1)
    assert advice in problem.message


@pytest.mark.parametrize(
    ("top", "result", "mended_top"),
    [
        ("", "re.escape('2')", "import re\n"),
        ("", "urllib.parse.quote('2')", "import urllib.parse\n"),
        ("", "datetime.fromisoformat('2026-01-02').day", "from datetime import datetime\n"),
        ("", "datetime.date(2026, 1, 2).day", "import datetime\n"),
        ("", "Decimal(2)", "from decimal import Decimal\n"),
        ('"""Two."""\nfrom __future__ import annotations', "math.isqrt(4)", "annotations\n\nimport math\n"),
        ("@dataclass\nclass A:\n    x: int", "A(2).x", "from dataclasses import dataclass\n\n@dataclass"),
        ("import os, math", "math.isqrt(4)", "import math\n"),
        ("from collections.abc import Callable", "2", "from typing import Callable\n"),
        ("import re", "re.escap('2')", "re.escape("),
        ("from math import isqr as root", "root(4)", "import isqrt as root"),
    ],
)
def test_one_click_mends_an_import(top, result, mended_top):
    code = function(top, result)
    [problem] = errors_in(code)
    mended = apply_fix(code, problem.fix)
    assert mended_top in mended
    assert reply(mended) == "2"


@pytest.mark.parametrize(("module", "code"), [("re", "unknown_member"), ("collections", "import")])
def test_abc_is_refused_once_from_any_module(module, code):
    assert [problem.code for problem in errors_in(function(f"from {module} import abc"))] == [code]


@pytest.mark.parametrize(("encoding", "advice"), [("utf-8-sig", "\\ufeff"), ("cp1252", "`encoding=`")])
def test_the_encodings_of_spreadsheets_get_advice_that_fits(encoding, advice):
    [problem] = errors_in(function("", f"b'a'.decode({encoding!r})"))
    assert advice in problem.message


def test_a_forgotten_variable_is_not_taken_for_a_module():
    [problem] = errors_in(function("", "time.upper()"))
    assert "import" not in problem.message


@pytest.mark.parametrize(
    "top",
    [
        "def f(x: Nowhere, *rest: a.b['c'], **more: 'A' | None) -> yield_[1]:\n    y: open = 1\nf(1)",
        "LIMIT: Final[int] = 3",
        "class A:\n    x: Later | None = None\n    y: 'A' | None",
        "from dataclasses import dataclass\n@dataclass\nclass A:\n    x: 'A' | Nowhere\nA(1)",
        "from __future__ import annotations\ndef f(x: int | None): pass",
        "import typing as t\nif t.TYPE_CHECKING:\n    import requests\n    from os import PathLike",
        "import typing\nif typing.TYPE_CHECKING:\n    def rows():\n        yield 1\n    del rows",
        "def helper(air: air.Air): pass",
        "import collections, json\ndef f(x: collections.OrderedDict[str, json.JSONEncoder]): pass",
    ],
)
def test_annotations_never_fail_a_function(top):
    assert reply(function(top)) == "done"


def test_an_annotation_counts_towards_the_limit_on_nesting():
    [problem] = errors_in(function("x: " + " | ".join(["A"] * 200)))
    assert "levels deep" in problem.message


def test_the_typed_form_of_run_checks_and_runs():
    top = "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from air import Air\n"
    code = f"{top}\nasync def run(air: Air) -> None:\n    air.reply_to_llm('typed')\n"
    assert check_code(code, file="f.py", declared=()) == []
    assert in_sandbox(code) == "typed"
    [problem] = errors_in(function(top, "Air"))
    assert "only under `if TYPE_CHECKING:`" in problem.message


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("asyncio.sleep(1)", "missing_await"),
        ("asyncio.gather(air.http_get('u'))", "missing_await"),
        ("await time.sleep(1)", "needless_await"),
        ("await asyncio.gather([air.http_get('u')])", "bad_call"),
        ("await gather(await air.http_get('u'))", "needless_await"),
        ("time.timezone = 1", "read_only"),
        ("await gather(*[air.http_get(url) for url in 'ab'])", None),
        ("first = air.http_get('u')\nawait gather(first, asyncio.sleep(1))", None),
    ],
)
def test_a_modules_calls_are_awaited_just_when_they_are_async(body, code):
    problems = errors_in(as_function(f"import asyncio, time\nfrom asyncio import gather\n{body}\nNone"))
    assert {problem.code for problem in problems} == {code} - {None}


def test_a_librarys_names_are_not_taken_for_gaps_in_the_sandbox():
    libraries = {"sizes": "def to_bytes(text):\n    return text.encode()\n"}
    assert check_library("sizes", libraries["sizes"]) == []
    code = function("from lib import sizes", "sizes.to_bytes('a')")
    assert check_code(code, file="f.py", declared=(), libraries=libraries) == []


def test_a_pattern_that_backtracks_without_end_is_stopped():
    result = call(as_function("import re\n" + r"re.match('(?:a|a(?=a))*(?=b)', 'a' * 60)"))
    assert "limit" in result.error.message


def test_a_slow_search_ends_at_the_limit_on_computing(set_limits):
    set_limits(compute_seconds=0.1)
    result = call(as_function("import re\nre.findall('.*[^A-Z]|[A-Z]', 'A' * 1_000_000)"))
    assert result.error.code == "limit_exceeded"


def test_the_setting_narrows_the_list(monkeypatch):
    monkeypatch.setenv("AIRSCRIPT_MODULES", " textwrap,math ")
    assert allowed_modules() == ("json", "math", "textwrap")
    [problem] = errors_in(function("import re"))
    assert "AIRSCRIPT_MODULES" in problem.message and "air.find_all" in problem.message
    # `textwrap` itself needs `re`.
    assert reply(function("import textwrap", "textwrap.wrap('a b', 1)")) == "['a', 'b']"


def test_json_alone_is_the_strict_language(monkeypatch):
    monkeypatch.setenv("AIRSCRIPT_MODULES", "json")
    assert reply(function("import json\nx: Nowhere = 1")) == "done"
    assert [each.code for each in errors_in(function("from __future__ import annotations"))] == ["import"]
    [problem] = errors_in(function("", "re.escape('a')"))
    assert problem.fix is None and "air.find_all" in problem.message


@pytest.mark.parametrize("statement", ["import math", "from re import sub", "from urllib import parse"])
def test_saved_code_cannot_import_a_module_that_was_turned_off_since(monkeypatch, statement):
    monkeypatch.setenv("AIRSCRIPT_MODULES", "json")
    result = call(function(f"# Saved while every module was allowed.\n{statement}"))
    assert (result.error.code, result.error.line) == ("script_error", 2)
    assert "turned off here, by the setting AIRSCRIPT_MODULES" in result.error.message


def test_a_name_in_the_setting_that_is_no_module_is_refused(monkeypatch):
    monkeypatch.setenv("AIRSCRIPT_MODULES", "json, datetim")
    with pytest.raises(SettingError, match=r"'datetim'.* Did you mean datetime\?"):
        allowed_modules()


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize(("setting", "status"), [("", 0), ("json", 1), ("os", 2)])
def test_the_commands_follow_the_setting(monkeypatch, tmp_path, command, setting, status):
    monkeypatch.setenv("AIRSCRIPT_MODULES", setting)
    (tmp_path / "snippet.py").write_text(function("import math", "math.pi"))
    (tmp_path / "snippet.function").write_text(DEFINITION)
    assert main([command, str(tmp_path / "snippet.py")]) == status


def test_code_may_allow_for_air_time_giving_something_else():
    body = "moment = air.time('2026-01-02')\nmoment.strip() if isinstance(moment, str) else moment.day"
    assert reply(as_function(body)) == "2"
