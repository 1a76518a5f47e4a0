from functions_app.actions.agents import save_agent
from functions_app.models import AuditEntry, PlaygroundModel
from tests.support.cast import make_pair
from tests.support.certificates import Authority
from tests.support.chatting import KEY, PAGE, make_agent, save_model, say, stream, use_model
from tests.support.erasing import agree, question
from tests.support.model_server import Gpt56
from tests.support.servers import Reply
from vault.models import Secret


def test_the_key_is_write_only_and_never_follows_to_another_url(cast, web_server):
    make_agent(cast)
    first, second = use_model(cast, web_server(), ["One."]), web_server()
    save_model(cast, f"{first.url}/v1/chat/completions/", key="")
    say(cast.editor)
    assert first.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert KEY not in cast.owner.get("/platform/model/").content.decode() + str(
        [*AuditEntry.objects.values()]
    )
    moved = {"base_url": f"{second.url}/v1", "model": "scripted"}
    assert f"erases the stored key for {first.url}/v1" in question(cast.owner, "/platform/model/", moved)
    assert Secret.objects.exists()
    agree(cast.owner, "/platform/model/", moved)
    use_model(cast, second, ["Two."], key="")
    assert "Two." in say(cast.editor)
    assert "authorization" not in second.requests[0].headers
    assert not Secret.objects.exists()


def test_removing_the_key_asks_first_and_replacing_it_does_not(cast, web_server):
    url = f"{use_model(cast, web_server(), []).url}/v1"
    assert save_model(cast, url, key="another-key").status_code == 302
    fields = {"base_url": url, "model": "scripted", "remove_key": "on"}
    assert cast.owner.post("/platform/model/", fields).status_code == 409 and Secret.objects.exists()
    agree(cast.owner, "/platform/model/", fields)
    assert not Secret.objects.exists()


def test_only_a_platform_admin_sets_or_removes_the_model(cast, web_server):
    use_model(cast, web_server(), [])
    for path in ("/platform/model/", "/platform/model/remove/"):
        assert cast.admin.get(path).status_code == cast.admin.post(path).status_code == 403
    cast.owner.post("/platform/model/remove/")
    assert not PlaygroundModel.objects.exists()
    assert not Secret.objects.exists()


def test_a_wrong_url_or_key_is_explained_and_not_saved(cast):
    for url, key, said in [
        ("localhost/v1", "", "whole address"),
        ("ftp://localhost", "", "whole address"),
        ("http://me:pw@localhost/v1", "", "user name"),
        ("http://localhost/v1?key=1", "", "? part"),
        ("http://localhost/v1", f"Bearer {KEY}", "Copy just the key"),
    ]:
        page = save_model(cast, url, key=key).content.decode()
        assert said in page
        assert KEY not in page
    assert not PlaygroundModel.objects.exists()


def test_openai_variables_of_the_server_reach_no_request(cast, web_server, monkeypatch):
    make_agent(cast)
    model, other = use_model(cast, web_server(), ["Fine."], key=""), web_server()
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Extra: ambient\nAuthorization: Bearer ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", other.url)
    assert "Fine." in say(cast.editor)
    assert "ambient" not in str(model.requests[0].headers)
    assert other.requests == []


def test_each_failure_is_a_sentence_without_the_key_and_the_message_is_kept(cast, web_server, monkeypatch):
    make_agent(cast)
    elsewhere, echo = web_server(), {"error": {"message": f"Bad key {KEY}"}}
    failures = [
        (Reply(echo, 401), "did not accept the key"),
        (Reply({"error": "Wrong key: sk-mo******6789."}, 401), "It said: Wrong key: ****."),
        (
            Reply({"error": "Not in your region"}, 403),
            "this request (error 403). It said: Not in your region",
        ),
        (Reply([{"error": {"code": 429, "message": "Wait 7s"}}], 429), "It said: Wait 7s"),
        (Reply({"detail": "No such adapter"}, 404), "It said: No such adapter"),
        (Reply({"detail": [{"loc": ["body", "n"], "msg": "Too big"}]}, 422), "It said: body.n: Too big"),
        (Reply({"error": {"message": "Upstream", "metadata": {"raw": "busy"}}}, 502), "Upstream: busy"),
        (Reply(echo), "with an error. It said: Bad key [redacted"),
        (Reply({"choices": [{"message": {"content": "Ha"}, "error": {"message": "Lost"}}]}), "It said: Lost"),
        (Reply({"choices": [{"message": {"content": ""}}], "error": "Gone"}), "It said: Gone"),
        (Reply({"error": "Function call is missing a thought_signature"}, 400), "It said: Function call"),
        (Reply(echo, 404), "does not know this URL or model"),
        (Reply(echo, 429), "limiting requests"),
        (Reply(echo, 400), "It said: Bad key [redacted"),
        (Reply(f"<h1>{KEY}</h1>", 502), "error 502."),
        (Reply("", 307, {"Location": elsewhere.url}), "redirects"),
        (Reply("<html>"), "not a chat completion"),
        (Reply("[" * 5000), "not a chat completion"),
        (Reply({"choices": []}), "not a chat completion"),
        (Reply({"choices": [{"message": {"tool_calls": [7]}}]}), "not a chat completion"),
        ("x" * 300_000, "over the limit of 256 KB"),
        ("", "answer was empty"),
        (f"Your key is {KEY}", "Your key is [redacted"),
    ]
    model = use_model(cast, web_server(), [turn for turn, _ in failures] + [Reply(delay=3600)])
    stream(cast.editor, "say", text="Keep this")
    for _, said in failures:
        assert said in stream(cast.editor, "retry")
    with monkeypatch.context() as patch:
        patch.setattr("functions_app.playground.completions.ANSWER_SECONDS", 0.3)
        assert "did not answer within 0.3 seconds" in stream(cast.editor, "retry")
    model.stop()
    assert "cannot be reached" in stream(cast.editor, "retry")
    Secret.objects.update(key_id="lost")
    assert "key cannot be read" in stream(cast.editor, "retry")
    page = cast.editor.page(PAGE)
    assert "Keep this" in page
    assert KEY not in page
    assert elsewhere.requests == []


def test_extra_fields_go_with_every_request(cast, web_server):
    make_agent(cast, make_pair())
    model = use_model(cast, web_server(), ["With tools.", "Without."], provider=Gpt56())
    assert "Set reasoning_effort to 'none'" in say(cast.editor)
    fields = '{"reasoning_effort": "none", "parallel_tool_calls": false, "route": {"pass": "hush-4f9a"}}'
    save_model(cast, f"{model.url}/v1", extra_fields=fields)
    assert "With tools." in stream(cast.editor, "retry")
    assert model.requests[-1].json()["route"] == {"pass": "hush-4f9a"}
    save_agent(cast.editor.actor, slug="support", functions=[])
    assert "Without." in say(cast.editor)
    assert "hush-4f9a" in cast.owner.get("/platform/model/").text


def test_a_secret_in_the_extra_fields_reaches_neither_a_chat_nor_the_audit_log(cast, web_server):
    make_agent(cast)
    fields = '{"pin": "hush-1", "sources": [{"auth": {"api_key": "hush-2"}}]}'
    use_model(cast, web_server(), [Reply({"error": "Bad api_key hush-2"}, 400)], extra_fields=fields)
    assert "Bad api_key [redacted" in say(cast.editor)
    log = cast.owner.get("/platform/audit/").text
    assert "pin, sources" in log
    assert "hush-" not in log + cast.editor.get(f"{cast.editor.home}{PAGE}").text


def test_wrong_extra_fields_are_explained_and_stay_in_the_form(cast):
    for fields, said in [
        ('{\n"seed": 7,}', "Extra request fields, line 2"),
        ('{"seed": NaN}', "Extra request fields, line 1"),
        ('["seed"]', "must be one JSON object"),
        ('{"seed": 1e999}', "Use an ordinary number"),
        ('{"seed": "\\u0000"}', "NUL"),
        ('{"seed": 7, "stream": true}', "reads each answer whole"),
        ('{"seed": 7, "messages": []}', "sends the chat"),
        ('{"seed": "' + "x" * 20_000 + '"}', "limit of 16 KB"),
    ]:
        page = save_model(cast, "http://localhost/v1", extra_fields=fields).text
        assert said in page and "seed" in page, fields
    assert not PlaygroundModel.objects.exists()


def test_a_proxy_is_used_for_all_but_loopback(cast, web_server, monkeypatch, proxy_variables):
    make_agent(cast)
    model, proxy = use_model(cast, web_server(), ["Direct."] * 2), web_server()
    proxy.route("*", {"choices": [{"message": {"content": "Relayed."}}]})
    socks = f"socks5://{proxy.address}"
    proxy_variables(HTTP_PROXY=proxy.address, ALL_PROXY=socks)
    assert "Direct." in say(cast.editor)
    # From here on, the model's server counts as another machine.
    monkeypatch.setattr("functions_app.playground.completions.is_loopback", lambda url: False)
    assert "Relayed." in say(cast.editor)
    proxy_variables(ALL_PROXY=socks)
    assert "needs the package socksio" in say(cast.editor)
    proxy_variables(ALL_PROXY=socks, NO_PROXY="127.0.0.0/8")
    assert "Direct." in say(cast.editor)
    assert [request.target for request in proxy.requests] == [f"{model.url}/v1/chat/completions"]


def test_a_private_authority_is_trusted_through_ssl_cert_file(cast, web_server, tmp_path, monkeypatch):
    make_agent(cast)
    authority = Authority(tmp_path / "private.pem")
    use_model(cast, web_server(tls=authority.server_context()), ["Trusted."])
    assert "is not trusted" in say(cast.editor)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    assert "cannot read the certificates" in say(cast.editor)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    assert "Trusted." in say(cast.editor)
