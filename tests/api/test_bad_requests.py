from functions_app.limits import MB
from tests.support.api_agent import CALLS, offer, refusal

SECRET = "sk-live-0123456789"
VARIABLE = "/agents/desk/variables/api_key"
UNREADABLE = {
    b"": "required",
    b"{": "not valid JSON",
    b"[]": "JSON object",
    b"null": "The body",
    b'{"name": "\xff"}': "UTF-8",
    b'{"name": NaN}': "not valid JSON",
    b'{"name": 1e999}': "too large",
    b'{"name": ' + b"9" * 5000 + b"}": "too many digits",
    rb'{"name": "a\u0000"}': "NUL",
    rb'{"\ud800": 1}': "surrogate",
    b'{"arguments": ' + b"[" * 70 + b"]" * 70 + b"}": "nested",
    b"[" * 200_000: "nested",
    b'{"colour": "red"}': "`colour` is not a known field",
}


def test_a_body_that_cannot_be_used_is_refused_with_the_cause(served):
    offer(served)
    puts = ["/functions/greet", "/agents/desk", VARIABLE, "/agents/desk/conversations/c"]
    for method, path in [("POST", CALLS), ("POST", "/knowledge"), *[("PUT", path) for path in puts]]:
        for body, cause in UNREADABLE.items():
            status, message = refusal(served.api(method, path, content=body))
            assert status == 422 and cause in message, (path, body[:30], message)


def test_types_are_never_cast(served):
    offer(served)
    for path, field, value in [
        ("/agents/desk", "base_revision", "1"),
        ("/agents/desk", "base_revision", True),
        ("/agents/desk", "base_revision", 10**30),
        ("/agents/desk", "functions", "greet"),
        (VARIABLE, "secret", "true"),
        (VARIABLE, "value", 7),
    ]:
        status, message = refusal(served.api("PUT", path, json={field: value}))
        assert status == 422 and message.startswith(f"`{field}` should be"), message


def test_an_error_never_repeats_a_secret(served):
    offer(served)
    for body in ['{"value": ["%s"]}', '{"value": "%s"', '{"token": "%s"}', r'{"value": "%s\u0000"}', '"%s"']:
        response = served.api("PUT", VARIABLE, content=body % SECRET)
        assert response.status_code == 422 and SECRET not in response.text


def test_json_is_read_whatever_its_type_claims_and_with_a_byte_order_mark(served):
    headers = {"Content-Type": "text/plain; charset=hex"}
    response = served.api("PUT", "/agents/desk?a=b", content='\ufeff{"name": "Café"}', headers=headers)
    assert response.json()["name"] == "Café"


def test_only_upload_pages_take_more_than_two_megabytes(served):
    body, upload = b" " * (2 * MB + 1), {"Content-Type": "multipart/form-data; boundary=x"}
    for path in (f"/api/v1{CALLS}", "/mcp/desk", "/accounts/login/"):
        for content in (body, iter([body[:MB], body[MB:]])):
            response = served.client.post(served.url + path, content=content, headers=upload)
            assert refusal(response) == (413, "This request is larger than the limit of 2 MB.")
    page = served.client.post(f"{served.url}/s/acme/knowledge/", content=body, headers=upload)
    assert page.status_code != 413
    assert served.api("PUT", "/agents/desk", content=iter([b'{"name":', b'"Desk"}'])).json()["name"] == "Desk"


def test_a_wrong_address_or_method_gets_the_same_shape(served):
    for path in ("/", "/nothing", "/agents/", "/runs/x", f"/knowledge/{'9' * 30}", "/functions/%ff"):
        assert refusal(served.api("DELETE" if "knowledge" in path else "GET", path))[0] == 404, path
    for path in (
        "/agents/%00",
        "/runs?agent=%00",
        "/runs?limit=0",
        "/runs?after=x",
        "/runs?" + "a&" * 10_001,
    ):
        assert refusal(served.api("GET", path))[0] == 422, path
    for path in (CALLS, "/functions", "/openapi.json"):
        response = served.api("PATCH", path)
        assert refusal(response)[0] == 405 and response.headers["allow"]


def test_a_fault_in_the_server_is_logged_and_answered_in_the_same_shape(served, monkeypatch, caplog):
    monkeypatch.setattr("console.api.functions.resolve", lambda *arguments, **options: 1 / 0)
    assert refusal(served.api("GET", "/functions"))[0] == 500
    assert "ZeroDivisionError" in caplog.text
