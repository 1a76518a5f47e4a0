import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import functions_app
from console.cli import main

BUNDLED = Path(functions_app.__file__).parent / "bundled"


@pytest.fixture
def pair(tmp_path):
    def write(*lines, encoding="utf-8", newline="\n"):
        code = "\n    ".join(["async def run(air):", *lines]) + "\n"
        (tmp_path / "f.py").write_text(code, encoding, newline=newline)
        (tmp_path / "f.function").write_text('{"name": "f", "description": "A test."}', encoding)
        return str(tmp_path / "f.py")

    return write


def look_up(server):
    variables = ["--var", f"orders_api_url={server.url}", "--var", "orders_api_key=not-a-real=key"]
    return ["run", str(BUNDLED / "lookup_order.py"), "--args", '{"order_id": "7"}', *variables]


def run_process(arguments, folder):
    environment = {**os.environ, "AIRSCRIPT_DATA_DIR": str(folder / "data")}
    environment.pop("DJANGO_SETTINGS_MODULE", None)
    command = [sys.executable, "-m", "console", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=60)


def test_run_needs_no_set_up_and_redacts_secrets(web_server, tmp_path):
    server = web_server()
    server.route("/orders/7", lambda request: "Zürich, " + request.headers["authorization"])
    done = run_process(look_up(server), tmp_path)
    assert done.returncode == 0
    assert done.stdout.splitlines() == [
        "[to the user] Let me look up that order.",
        "Order 7: Zürich, Bearer [redacted orders_api_key]",
    ]
    assert done.stderr.split()[2:] == ["GET", f"{server.url}/orders/7:", "200"]
    assert not (tmp_path / "data").exists()


def test_mail_goes_to_the_server_of_the_setting(mail_server, tmp_path):
    arguments = ["--args", '{"summary": "Help"}', "--var", "support_email=help@example.com"]
    done = run_process(["run", str(BUNDLED / "escalate_to_human.py"), *arguments], tmp_path)
    assert "sent to help@example.com" in done.stderr
    assert mail_server.messages[0]["To"] == "help@example.com"


def test_a_user_who_meets_the_guard_is_told_of_the_setting(web_server, capsys):
    main(look_up(web_server(allowed=False)))
    assert "AIRSCRIPT_ALLOW_PRIVATE" in capsys.readouterr().err


def test_json_prints_the_call_result_alone(pair, capsys):
    file = pair("print('log')", "air.send_interim_message_to_user('Wait')", "air.reply_to_llm('東京')")
    assert main(["run", file, "--json"]) == 0
    out = capsys.readouterr().out
    assert "東京" in out
    assert json.loads(out)["messages"] == [{"kind": "interim", "text": "Wait", "html": "Wait"}]


@pytest.mark.parametrize("saved", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_a_failure_is_shown_with_its_line(pair, capsys, saved):
    file = pair("print('\\x1b[2J')", "air.reply_to_llm(1 / 0)", **saved)
    assert main(["run", file]) == 1
    err = capsys.readouterr().err
    assert f"{file}:3: script_error ZeroDivisionError" in err
    assert "print: \\x1b[2J" in err


def test_a_pair_with_errors_is_not_run(pair, capsys):
    file = pair("print('ran')", "air.reply('x')")
    assert main(["run", file, "--json"]) == 1
    out, err = capsys.readouterr()
    assert (json.loads(out)["ok"], json.loads(out)["error"]["line"]) == (False, 3)
    assert err.startswith(f"{file}:")
    assert "print:" not in err


def test_bad_input_gets_a_message(pair, capsys, tmp_path):
    file = pair("air.reply_to_llm('x')")
    assert main(["run", file, "--args", "{oops"]) == 1
    assert "invalid_arguments" in capsys.readouterr().err
    assert main(["run", file, "--var", "no-equals-sign"]) == 2
    assert "NAME=VALUE" in capsys.readouterr().err
    assert main(["run", str(tmp_path / "absent.py")]) == 1
    assert "absent.py is missing" in capsys.readouterr().err


def test_a_failure_after_a_post_says_that_the_call_may_have_acted(pair, web_server, capsys):
    post = f"await air.http_post({web_server().url!r})"
    assert main(["run", pair(post, "air.reply_to_llm(1 / 0)")]) == 1
    assert "may have acted" in capsys.readouterr().err
    assert main(["run", pair("air.reply_to_llm(1 / 0)", post)]) == 1
    assert "may have acted" not in capsys.readouterr().err


def test_the_caller_reaches_the_function_with_or_without_a_conversation(pair, capsys):
    file = pair("air.reply_to_llm(repr(air.context['caller']))")
    for extra in ([], ["--conversation", "c1"]):
        assert main(["run", file, "--caller", "+442079460000", *extra]) == 0
        assert capsys.readouterr().out == "'+442079460000'\n"
    assert main(["run", file, "--caller", "two\nlines"]) == 2


def replying_with(*names):
    return "air.reply_to_llm(" + " + ' ' + ".join(f"air.get_config({name!r})" for name in names) + ")"


def test_a_later_env_file_wins_in_any_letter_case_and_var_wins_over_all(pair, capsys, tmp_path):
    (tmp_path / "one").write_text("city=Leeds\nshop=one\nunit=one\nCITY=another variable\n")
    (tmp_path / "two").write_text('# Ours\nexport SHOP="Zürich"\nunit=two\n', "utf-8-sig", newline="\r\n")
    files = ["--env-file", str(tmp_path / "one"), "--env-file", str(tmp_path / "two")]
    assert main(["run", pair(replying_with("city", "shop", "unit")), "--var", "unit=typed", *files]) == 0
    assert capsys.readouterr().out == "Leeds Zürich typed\n"


def test_an_env_files_secrets_are_redacted_by_name_and_by_look(pair, capsys, tmp_path):
    lines = ["API_KEY=hush-4f9a71", "DATABASE_URL=db.internal/shop", "feed=https://ann:hush@example.com"]
    (tmp_path / ".env").write_text("\n".join(lines))
    file = pair(replying_with("api_key", "database_url", "feed"))
    assert main(["run", file, "--env-file", str(tmp_path / ".env")]) == 0
    assert capsys.readouterr().out == "[redacted api_key] [redacted database_url] [redacted feed]\n"


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"city=Leeds\nhush-4f9a71\n", "prod.env:2:1: error bad_line"),
        ("api_key=hush-4f9a71".encode("utf-16"), "not UTF-8"),
        (None, "prod.env: No such file"),
    ],
)
def test_a_bad_env_file_stops_the_run_and_is_not_quoted(pair, capsys, tmp_path, data, complaint):
    if data:
        (tmp_path / "prod.env").write_bytes(data)
    assert main(["run", pair("air.reply_to_llm('ran')"), "--env-file", str(tmp_path / "prod.env")]) == 2
    out, err = capsys.readouterr()
    assert complaint in err and "hush" not in err and not out


def test_each_try_of_a_request_and_each_recipient_is_shown(pair, web_server, mail_server, capsys):
    server = web_server()
    server.route("/busy", "Later", status=429, headers={"Retry-After": "0"})
    server.route("/closed", "Later", status=429, headers={"Retry-After": "3600"})
    requests = [
        f"await air.http_request('GET', '{server.url}/{path}', retries=1)" for path in ("busy", "closed")
    ]
    mail = "await air.send_email('a@example.com', 'Hi', 'Text', cc='b@example.com')"
    assert main(["run", pair(*requests, mail, "air.reply_to_llm('done')")]) == 0
    err = capsys.readouterr().err
    assert "/busy (retry 1): " in err and "warning: " in err
    assert "sent to a@example.com, b@example.com" in err


def test_flags_seed_the_store_and_approve(pair, capsys):
    path = pair(
        'count = await air.store.increment("count", scope="caller")',
        'await air.require_approval(f"Refund number {count}")',
        'air.continue_in_background("Started.")',
        'air.reply_to_llm([await air.store.get("name"), await air.store.get("api_token")])',
    )
    values = ["--store", "count=3", "--store", "name=a=b", "--store", "api_token=hush-4f9a71"]
    arguments = ["run", path, "--caller", "+15550100100", *values]
    assert main(arguments) == 0
    out, err = capsys.readouterr()
    assert out.startswith("Nothing has been done yet") and "store increment 'count' (caller): 4" in err
    assert "approval 'Refund number 4': ended here" in err

    assert main([*arguments, "--approve"]) == 0
    out, err = capsys.readouterr()
    assert out == '["a=b", "[redacted stored secret]"]\n'
    assert "[early reply] Started." in err and "went on in the background" in err and "hush" not in err
    assert main(["run", path, "--store", "count"]) == 2
