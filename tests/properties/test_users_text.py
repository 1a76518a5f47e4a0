"""Users' text and secrets, followed into every place that shows or stores them."""

import logging
from dataclasses import replace
from html import escape

import pytest
from django.core import serializers
from django.core.files.uploadedfile import SimpleUploadedFile

from functions_app.formats.service.archive import unzip_files
from functions_app.models import Conversation, Run
from tests.support.api_agent import call, events, files, offer, stream
from tests.support.cast import make_pair
from tests.support.importing import fingerprint

ACCENTED = "Zürich 東京 21°C"
SCRIPT = "<script>alert(1)</script>"
SECRET = "qzxjv/4f9a71+c2e8"


def exported(person):
    return person.get(f"{person.home}/settings/folder/export/").content


def test_accents_arrive_everywhere_as_themselves(cast, served, web_server, mail_server):
    server = web_server()
    server.route("*", lambda request: request.body)
    body = f"""\
await air.send_email("a@example.com", "{ACCENTED}", "{ACCENTED}")
await air.send_message_to_user("{ACCENTED}")
echo = await air.http_post("{server.url}", json=["{ACCENTED}"])
air.reply_to_llm({{"echo": json.loads(echo)}})"""
    pair = make_pair(body=body)
    offer(served, replace(pair, definition=pair.definition.replace("About greet.", ACCENTED)))
    served.api("PUT", "/agents/desk/variables/city", json={"value": ACCENTED})
    answer = call(served)
    with stream(served) as response:
        streamed = list(events(response))
    run, mail = answer["run_id"], mail_server.messages[0]
    assert answer["reply"] == f'{{"echo": ["{ACCENTED}"]}}'
    places = {
        "answer": str(answer),
        "stream": str(streamed),
        "request": server.requests[0].body.decode(),
        "subject": mail["Subject"],
        "mail": mail.get_content(),
        "export": unzip_files(exported(cast.viewer))[0]["agents/desk/config.yaml"],
        **{
            path: str(served.api("GET", path).json())
            for path in ("/agents/desk/tools", f"/runs/{run}", "/bundle")
        },
        **{path: cast.editor.page(path) for path in ("/functions/", f"/runs/{run}/")},
    }
    assert [place for place, text in places.items() if ACCENTED not in text or "u00fc" in text.lower()] == []


def test_a_script_in_a_logged_call_or_a_document_stays_text(cast, served):
    body = 'text = air.args["text"]\nawait air.send_message_to_user(text)\nair.reply_to_llm(text)'
    offer(served, make_pair(body=body, text="string"))
    result = call(served, arguments={"text": SCRIPT}, conversation=SCRIPT)
    assert result["reply"] == SCRIPT and "<script" not in str(result["messages"])
    document = served.api(
        "POST", "/knowledge", json={"title": SCRIPT, "text": f"# {SCRIPT}\n{SCRIPT}"}
    ).json()
    for path in (f"/runs/{result['run_id']}/", "/knowledge/?q=alert", f"/knowledge/{document['id']}/"):
        page = cast.viewer.page(path)
        assert escape(SCRIPT) in page and "<script>alert" not in page, path
    assert "<script>alert" not in cast.viewer.page("/runs/")


def test_a_secret_is_in_no_page_answer_record_or_log(cast, served, web_server, caplog):
    caplog.set_level(logging.INFO)
    server = web_server()
    server.route("*", lambda request: request.target + request.headers["x-key"])
    body = f"""\
key = air.get_config("api_key")
print(key)
air.reply_to_llm(await air.http_get("{server.url}/" + air.url_quote(key), headers={{"X-Key": key}}))
air.save_variable("kept", key)
if air.args["fail"]:
    raise ValueError(key)"""
    offer(served, make_pair(body=body, fail="boolean"))
    served.api("PUT", "/agents/desk/variables/api_key", json={"value": SECRET})
    results = [call(served, arguments={"fail": fail}, conversation="c1") for fail in (False, True)]
    assert [result["ok"] for result in results] == [True, False]
    assert server.requests[0].headers["x-key"] == SECRET
    runs = [f"/runs/{result['run_id']}" for result in results]
    answers = [*runs, "/runs", "/bundle", "/agents/desk/variables", "/agents/desk/conversations/c1"]
    pages = [*(f"{run}/" for run in runs), "/runs/", "/agents/desk/variables/", "/settings/audit/"]
    places = {
        "results": str(results),
        "log": caplog.text,
        "records": serializers.serialize("json", [*Run.objects.all(), *Conversation.objects.all()]),
        **{f"API {path}": served.api("GET", path).raise_for_status().text for path in answers},
        **{path: cast.admin.page(path) for path in pages},
    }
    assert [place for place, text in places.items() if "qzxjv" in text] == []
    assert "[redacted api_key]" in places[pages[0]]


def test_importing_an_export_keeps_the_values(cast, served):
    offer(served, make_pair(body='air.reply_to_llm(air.get_config("city") + air.get_config("api_key")[:2])'))
    for name, value in {"api_key": SECRET, "city": "Oslo "}.items():
        served.api("PUT", f"/agents/desk/variables/{name}", json={"value": value})
    data, before = exported(cast.admin), call(served)["reply"]
    served.api("PUT", "/agents/desk/variables/city", json={"value": "Bergen"})

    def send(**fields):
        return cast.admin.send("/settings/folder/", upload=SimpleUploadedFile("acme.zip", data), **fields)

    assert send(previewed=fingerprint(send())).status_code == 302
    assert call(served)["reply"] == before == "Oslo qz"


@pytest.mark.parametrize(
    "deep", ["(" * 5000 + ")" * 5000, "-" * 50_000 + "1", "air" + ".a" * 50_000], ids=len
)
def test_code_too_deep_for_the_parser_is_a_problem_in_the_editor_and_the_api(cast, served, deep):
    pair = make_pair(body=deep)
    answer = served.api("PUT", "/functions/greet", json=files(pair))
    assert answer.status_code == 422 and "nested" in answer.json()["problems"][0]["message"]
    for verb in ("check", "save", "run"):
        assert "nested" in cast.editor.edit(verb, pair, arguments="{}")["panels"]["problems"]
