"""Where a converted function sends its request, how it signs in, and what it asks for.

Every call here sets each base URL to a server of the test's own.
"""

import email
import email.policy
from base64 import b64encode
from io import BytesIO
from zipfile import ZipFile

import pytest

from functions_app.actions.agents import create_agent
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from tests.formats.convert.openapi_documents import TEXT, api, body, parameter
from tests.support.importing import exported
from tests.support.variables_page import VariablesPage

BEARER, BASIC = {"type": "http", "scheme": "bearer"}, {"type": "http", "scheme": "basic"}
VERSIONED = "application/vnd.shop+json;version=2"


def signed(document, *ways, **schemes):
    security = list(ways) or [{name: []} for name in schemes]
    return {**document, "security": security, "components": {"securitySchemes": schemes}}


def json_body(*required, **fields):
    return body("application/json", {"properties": fields, "required": list(required)})


def with_others(document, count=2):
    """Adds operations without any values, beside which a field of `act` is a rare one."""
    others = {f"/other{number}": {"get": {"summary": "Reads."}} for number in range(count)}
    return {**document, "paths": document["paths"] | others}


def kinds(converted):
    """Says of each variable whether it starts as a secret."""
    return {each["name"]: each["secret"] for each in converted.check()["variables"]}


def basic(login):
    return "Basic " + b64encode(login.encode()).decode()


@pytest.mark.parametrize("ways", [[{"basic": []}, {"bearer": []}], [{"basic": [], "bearer": []}]])
def test_a_bearer_token_is_preferred_to_basic(send, convert, ways):
    document = signed(api({}), *ways, basic=BASIC, bearer=BEARER)
    assert send(document, {}, shop_token="t0ken").headers["authorization"] == "Bearer t0ken"
    assert kinds(convert(document)) == {"shop_url": False, "shop_token": True}


@pytest.mark.parametrize(
    ("description", "secret", "plain"),
    [
        ("Your API key is the user name. Leave the password empty.", "shop_api_key", set()),
        ("Authorization: Basic <api_key>", "shop_api_key", set()),
        ("Your user name, with an API token as the password.", "shop_key_as_username", {"shop_username"}),
        ("", "shop_key_as_username", {"shop_username"}),
    ],
)
def test_a_key_that_goes_as_the_user_name_has_a_secret(send, convert, description, secret, plain):
    document = signed(api({}), login={**BASIC, "description": description})
    assert send(document, {}, **{secret: "k3y-1"}).headers["authorization"] == basic("k3y-1:")
    assert {name for name, is_secret in kinds(convert(document)).items() if not is_secret} == {
        "shop_url",
        *plain,
    }


def test_such_a_key_reaches_neither_a_viewer_nor_an_export(convert, cast):
    out = convert(signed(api({}), login=BASIC)).out
    pair = Pair("act", (out / "act.py").read_text(), (out / "act.function").read_text())
    save_function(cast.editor.actor, pair=pair)
    create_agent(cast.editor.actor, name="Sales", functions=["act"])
    url = "/s/acme/agents/sales/variables/"
    VariablesPage(cast.editor, url).type(shop_key_as_username="the-shops-key", shop_username="ann-lee").save()
    archive = ZipFile(BytesIO(exported(cast.admin)))
    for text in (cast.viewer.get(url).text, b"".join(map(archive.read, archive.namelist())).decode()):
        assert "ann-lee" in text and "the-shops-key" not in text


@pytest.mark.parametrize("url", ["https://shop.test/bot{token}", "https://ann:pass-1@shop.test"])
def test_a_key_in_the_address_is_a_secret(convert, server, url):
    servers = [{"url": url, "variables": {"token": {"default": "pass-1"}}}]
    result = convert(api({"parameters": [parameter("apiKey", "path")]}, path="/{apiKey}/a", servers=servers))
    assert kinds(result) == {"shop_secret_url": True, "shop_api_key": True}
    assert "pass-1" not in result.report + (result.out / "act.py").read_text()
    result.call("act", {}, shop_secret_url=f"{server.url}/bot9:t0ken", shop_api_key="k3y/1")
    assert server.requests[-1].target == "/bot9:t0ken/k3y%2F1/a"


@pytest.mark.parametrize("others", [[None], ["own", "own"]])
def test_the_plain_name_goes_to_the_documents_scheme_or_the_most_used(convert, others):
    paths = {}
    for number, scheme in enumerate(["admin", *others]):
        security = {"security": [{scheme: []}]} if scheme else {}
        paths[f"/{number}"] = {"get": {"operationId": f"read{number}", **security}}
    top = {"own" if None in others else "unused": []}
    result = convert(signed({**api({}), "paths": paths}, top, unused=BEARER, admin=BEARER, own=BEARER))
    assert '"shop_token_2"' in (result.out / "read0.py").read_text()
    assert '"shop_token"' in (result.out / "read1.py").read_text()
    assert result.report.count("is a bearer token") == 2


def test_a_version_that_is_declared_as_a_key_is_plain(convert):
    document = signed(api({}), version={"type": "apiKey", "in": "header", "name": "Shop-Version"})
    assert kinds(convert(document)) == {"shop_url": False, "shop_version": False}


def test_undeclared_keys_are_secrets_and_their_look_alikes_are_arguments(convert):
    keys = [parameter(name, "header") for name in ("X-Client-Secret", "Ocp-Apim-Subscription-Key")]
    keys += [parameter("session_id", "cookie"), parameter("key", "query", description="Your API key.")]
    others = [parameter(name, "header") for name in ("X-Member-Token", "X-Page-Token", "X-Sort-Key")]
    others += [parameter("token", "query"), parameter("api_key", "path")]
    result = convert(with_others(api({"parameters": keys + others}, path="/keys/{api_key}")))
    assert set(result.definition("act")["parameters"]["properties"]) == {each["name"] for each in others}
    assert sorted(kinds(result).values()) == [False, True, True, True, True]


def test_a_members_token_beside_the_apis_own_is_an_argument(send):
    operation = {"parameters": [parameter("auth_token", "query", required=True)]}
    operation |= json_body("access_token", access_token=TEXT, api_key=TEXT)
    document = signed(api(operation), bearer=BEARER)
    fields = {"access_token": "member-1", "api_key": "their-key"}
    request = send(document, {**fields, "auth_token": "member-2"}, shop_token="t0ken")
    assert (request.json(), request.query) == (fields, {"auth_token": "member-2"})


def test_so_is_one_beside_a_sign_in_that_is_listed_as_a_header(send):
    document = api(declares("Authorization") | json_body("access_token", access_token=TEXT))
    request = send(document, {"access_token": "member-1"}, shop_authorization_key="Bearer t0ken")
    assert request.json() == {"access_token": "member-1"}


def test_a_token_in_the_body_is_the_apis_own_if_most_operations_have_it(send, convert):
    document = api(json_body("access_token", access_token=TEXT))
    assert send(document, {}, shop_access_token="t0ken").json() == {"access_token": "t0ken"}
    assert (
        "access_token"
        in convert(with_others(document), "--force").definition("act")["parameters"]["required"]
    )


def test_the_model_is_not_asked_for_what_the_sign_in_already_sends(send):
    secret, token = (
        {**TEXT, "description": text} for text in ("Your Shop API secret.", "Authentication token.")
    )
    operation = json_body("client_id", "token", client_id=TEXT, secret=secret, token=token, key=TEXT)
    headers = {
        name: {"type": "apiKey", "in": "header", "name": f"SHOP-{name}"}
        for name in ("CLIENT-ID", "SECRET", "KEY")
    }
    schemes = {**headers, "bearer": BEARER}
    document = signed(api(operation), {name: [] for name in schemes}, **schemes)
    variables = {
        "shop_client_id_key": "id-1",
        "shop_secret": "s3cret",
        "shop_key": "k3y-1",
        "shop_token": "t0ken",
    }
    request = send(document, {"key": "colour"}, **variables)
    assert (request.json(), request.headers["shop-secret"]) == (
        {"key": "colour", "client_id": "id-1"},
        "s3cret",
    )


def at(name, *urls):
    return {f"/{name}": {"get": {"operationId": name, "servers": [{"url": url} for url in urls]}}}


@pytest.mark.parametrize("servers", [[{"url": "https://api.shop.test/"}], []])
def test_a_servers_variable_does_not_depend_on_the_order_of_operations(convert, server, servers):
    main = "https://api.shop.test"
    paths = at("upload", "https://files.shop.test/v2") | at("read", main) | at("find", main)
    variables = {"shop_url": f"{server.url}/main", "shop_url_files_shop_test_v2": f"{server.url}/files"}
    for ordered in (paths, dict(reversed(paths.items()))):
        result = convert({**api({}), "servers": servers, "paths": ordered}, "--force")
        # Asserted first, so that no call can go to a default.
        assert set(kinds(result)) == set(variables)
        for name in ("upload", "read"):
            result.call(name, {}, **variables)
        assert [request.path for request in server.requests[-2:]] == ["/files/upload", "/main/read"]


def answers(*media_types, status="200"):
    return {"responses": {status: {"content": {media_type: {} for media_type in media_types}}}}


def declares(name, schema=TEXT, **more):
    return {"parameters": [parameter(name, "header", schema, required=True, **more)]}


@pytest.mark.parametrize(
    ("operation", "accept"),
    [
        (declares("Accept", {"default": VERSIONED}) | answers("application/json"), VERSIONED),
        (declares("accept", {"const": VERSIONED}), VERSIONED),
        (declares("Accept", {"enum": ["text/xml", VERSIONED]}), VERSIONED),
        (declares("Accept", example=VERSIONED), VERSIONED),
        (declares("Accept", examples={"two": {"value": VERSIONED}}), VERSIONED),
        (
            declares("Accept", {"enum": [VERSIONED.replace("2", "1"), VERSIONED]}, example=VERSIONED),
            VERSIONED,
        ),
        (declares("Accept", description=f"Must be {VERSIONED}."), VERSIONED),
        ({"description": f"Send `Accept: {VERSIONED}`."} | answers("application/json"), VERSIONED),
        ({"description": "For stars, send `Accept: application/vnd.shop.star+json`."}, "*/*"),
        (answers("application/json", VERSIONED), VERSIONED),
        (answers(VERSIONED, status="default"), VERSIONED),
        (answers("application/json", "application/vnd.shop.star+json"), "application/json"),
        (answers("text/csv"), "text/csv"),
        (answers("audio/mpeg", "text/event-stream"), "*/*"),
    ],
)
def test_the_required_accept_is_sent(send, operation, accept):
    assert send(api(operation), {}).headers["accept"] == accept


def test_a_required_accept_without_a_value_is_reported(convert):
    assert "requires an Accept header" in convert(api(declares("Accept"))).report


@pytest.mark.parametrize(
    ("operation", "sent"),
    [
        (declares("Content-Type", {"default": VERSIONED}) | json_body(a=TEXT), VERSIONED),
        (declares("Content-Type", {"default": VERSIONED}), VERSIONED),
        ({"requestBody": {"content": {"application/json": {}, VERSIONED: {}}}}, VERSIONED),
        (body("application/json; version=2", {}), "application/json; version=2"),
        (declares("Content-Type", {"default": VERSIONED}) | body("text/csv", TEXT), "text/csv"),
    ],
)
def test_a_vendors_content_type_is_sent(send, operation, sent):
    assert send(api(operation), {}).headers["content-type"] == sent


@pytest.mark.parametrize(
    ("method", "parameters", "tries"),
    [("get", [], 3), ("post", [], 1), ("post", [parameter("Idempotency-Key", "header")], 3)],
)
def test_only_a_request_that_cannot_act_twice_is_tried_again(convert, server, method, parameters, tries):
    server.route("/things", "Broken.", status=500, headers={"Retry-After": "0"})
    result = convert(api({"parameters": parameters}, method=method)).call("act", {}, shop_url=server.url)
    assert (result["reply"], len(server.requests)) == ("The request failed with HTTP 500. Broken.", tries)
    keys = {request.headers.get("idempotency-key") for request in server.requests}
    assert len(keys) == 1 and (None in keys) == (not parameters)


def test_a_required_file_is_uploaded_as_text(send):
    schema = {"properties": {"file": {**TEXT, "format": "binary"}, "note": TEXT}, "required": ["file"]}
    document = api(body("multipart/form-data", schema, encoding={"file": {"contentType": "text/csv"}}))
    request = send(document, {"file": "a,é\n", "file_name": "a.csv", "note": "New"})
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(head + request.body, policy=email.policy.HTTP).iter_parts()
    found = [(part.get_filename(), part.get_content_type(), part.get_payload(decode=True)) for part in parts]
    assert found == [(None, "text/plain", b"New"), ("a.csv", "text/csv", "a,é\n".encode())]
