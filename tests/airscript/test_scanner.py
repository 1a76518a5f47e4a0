import pytest

from functions_app.airscript.checker import check_code
from functions_app.airscript.credentials import is_secret_name, looks_like_credential
from functions_app.airscript.scanner import VariableUse, scan_variables


@pytest.mark.parametrize(
    "code",
    [
        "async def run(air):\n air.get_config(\n  name='a')\n f\"{air.get_config('b')}\"",
        "async def run(ctx):\n c = ctx\n c.get_config('a')\n read = ctx.get_config\n read('b')",
        "A = 'a'\nasync def run(air):\n air.get_config(A)\n air.get_config('b')\n air.get_config(A)",
        "def cfg(x, n):\n return x.get_config(n)\nasync def run(air):\n cfg(air, 'a')\n cfg(air, n='b')",
        "NAMES = ['a', 'b']\nasync def run(air):\n [air.get_config(n) for n in NAMES]",
        "async def run(air):\n air.get_config('a') if air.get_config('b') else 0",
        "# air.get_config('x')\n'air.get_config(\"y\")'\nair.get_config('a' if air else 'b')",
    ],
)
def test_names_are_found_however_they_are_written(code):
    assert [use.name for use in scan_variables(code)] == ["a", "b"]


def test_a_variable_is_optional_only_with_a_default_everywhere():
    code = "air.get_config('a', 1)\nair.get_config('b_key', default='')\nair.get_config('a')"
    assert scan_variables(code) == [VariableUse("a", False, True), VariableUse("b_key", True, False)]


def test_checking_the_code_first_does_not_change_what_is_found():
    code = "async def run(air):\n d = air.history\n if air.args:\n  d = None\n air.get_config('a', d)"
    check_code(code, file="f.py", declared=[])
    assert scan_variables(code) == [VariableUse("a", False, True)]


@pytest.mark.parametrize(
    "code", ["air.get_config('a'", "\0", "air.get_config('')", f"air.get_config('{'a' * 129}')"]
)
def test_broken_code_and_unusable_names_give_no_variables(code):
    assert scan_variables(code) == []


def test_secret_names_are_told_from_innocent_ones():
    secret = [
        "api_key",
        "APIKEY",
        "crmToken",
        "smtp-password",
        "client_secret",
        "key2",
        "tokenvalue",
        "monkey_key",
    ]
    plain = ["support_email", "keyword", "monkey_name", "keyboard_layout", "secretary_email"]
    assert list(filter(is_secret_name, secret + plain)) == secret


def test_credentials_are_told_from_ordinary_values():
    filler = "a1" * 16
    credentials = [f"https://hooks.slack.com/services/T0/B0/{filler}", f"sk-{filler}", f"Bearer {filler}"]
    plain = ["https://a.test:8080/x@y", "Bearer ", "a@b.test", f"task-{filler}", "Basic internationalisation"]
    assert list(filter(looks_like_credential, credentials + plain)) == credentials
