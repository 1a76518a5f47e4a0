"""Every call here sets the base URL to a server of the test's own."""

import email
import email.policy
import json
from base64 import b64encode
from urllib.parse import parse_qsl, unquote

import pytest

from tests.formats.convert.openapi_documents import TEXT, api, body, parameter

FLAG = {"type": "boolean"}
TEXTS, OBJECT = {"type": "array", "items": TEXT}, {"type": "object"}
COUNT, FORM = {"type": "integer"}, "application/x-www-form-urlencoded"


def test_all_real_operations_but_an_upload_of_bytes_convert_and_pass(convert, corpus):
    results = [convert(path) for path in sorted((corpus / "openapi").iterdir())]
    skips = [line for each in results for line in each.report.splitlines() if line.startswith("skipped P")]
    assert [each.status for each in results] == [0] * 4
    assert len(results[-1].names) == 72
    assert len(skips) == 1 and all("uploads a file" in line for line in skips)
    assert {each["code"] for each in results[-1].check()["problems"]} == {"undescribed"}


def test_the_petstore_functions_send_what_the_document_describes(convert, corpus, server):
    pet = {"name": "Rex é", "photoUrls": ["a"], "category": {"id": 1}, "status": "sold"}
    user, order = {"username": "ann", "userStatus": 0}, {"petId": 7, "complete": False}
    token, key = {"authorization": "Bearer t0ken"}, {"api_key": "k3y-1"}
    expected = {
        "addPet": (pet, "POST /pet", pet, token),
        "updatePet": ({**pet, "id": 7}, "PUT /pet", {**pet, "id": 7}, token),
        "findPetsByStatus": ({"status": "sold"}, "GET /pet/findByStatus?status=sold", None, token),
        "findPetsByTags": ({"tags": ["a&b", "c"]}, "GET /pet/findByTags?tags=a%26b&tags=c", None, token),
        "getPetById": ({"petId": 7}, "GET /pet/7", None, key),
        "updatePetWithForm": ({"petId": 7, "name": "R x"}, "POST /pet/7?name=R+x", None, token),
        "deletePet": ({"petId": 7}, "DELETE /pet/7", None, token | key),
        "getInventory": ({}, "GET /store/inventory", None, key),
        "placeOrder": (order, "POST /store/order", order, {}),
        "getOrderById": ({"orderId": 3}, "GET /store/order/3", None, {}),
        "deleteOrder": ({"orderId": 3}, "DELETE /store/order/3", None, {}),
        "createUser": (user, "POST /user", user, {}),
        "createUsersWithListInput": ({"body": [user]}, "POST /user/createWithList", [user], {}),
        "loginUser": (
            {"username": "a", "password": "#"},
            "GET /user/login?username=a&password=%23",
            None,
            {},
        ),
        "logoutUser": ({}, "GET /user/logout", None, {}),
        "getUserByName": ({"username": "../a b?c#"}, "GET /user/..%2Fa%20b%3Fc%23", None, {}),
        "updateUser": ({"username": "ann", "body_username": "bo"}, "PUT /user/ann", {"username": "bo"}, {}),
        "deleteUser": ({"username": "ann"}, "DELETE /user/ann", None, {}),
    }
    store = convert(corpus / "openapi/petstore.yaml")
    variables = {"petstore_url": f"{server.url}/v3/", "petstore_token": "t0ken", "petstore_api_key": "k3y-1"}
    assert store.names == sorted(expected)
    assert {each["name"] for each in store.check()["variables"]} == set(variables)
    for name, (arguments, line, sent, credentials) in expected.items():
        assert store.call(name, arguments, **variables)["reply"] == '{"fine": true}', name
        request = server.requests.pop()
        assert f"{request.method} {request.target}" == line.replace(" ", " /v3")
        assert (request.json() if request.body else None) == sent, name
        assert {each: request.headers[each] for each in token | key if each in request.headers} == credentials
    assert store.call("deleteUser", {"username": ""}, **variables)["error"]["code"] == "invalid_arguments"
    assert server.requests == []


@pytest.mark.parametrize(
    ("rules", "value", "query"),
    [
        ({"schema": FLAG}, False, "q=false"),
        ({"schema": {"type": "integer"}}, 0, "q=0"),
        ({"schema": {"type": "array", "items": FLAG}}, [True, False], "q=true&q=false"),
        ({"schema": TEXTS, "explode": False}, ["a", "b"], "q=a,b"),
        ({"schema": TEXTS, "style": "pipeDelimited"}, ["a", "b"], "q=a|b"),
        ({"schema": OBJECT}, {"a": 1, "b": True}, "a=1&b=true"),
        ({"schema": OBJECT, "explode": False}, {"a": 1}, "q=a,1"),
        ({"schema": OBJECT, "style": "deepObject"}, {"a": {"b": [1]}}, "q[a][b][0]=1"),
        ({"content": {"application/json": {"schema": OBJECT}}}, {"a": 1}, 'q={"a":+1}'),
    ],
)
def test_query_styles(send, rules, value, query):
    document = api({"parameters": [{"name": "q", "in": "query", **rules}]})
    assert unquote(send(document, {"q": value}).target) == f"/things?{query}"
    assert send(document, {}).target == "/things"


def test_paths_headers_and_cookies(send):
    parameters = [
        {"name": "ids", "in": "path", "schema": TEXTS},
        {"name": "url", "in": "path", "schema": FLAG, "style": "matrix"},
        {"name": "ids", "in": "header", "schema": TEXTS},
        {"name": "seen", "in": "cookie", "schema": TEXT},
        {"name": "absent", "in": "cookie", "schema": TEXT},
    ]
    document = api({"parameters": parameters}, path="/{ids}/x{url}/{unlisted}")
    arguments = {"ids": ["a/b", "c"], "url": True, "unlisted": "u", "header_ids": ["1", "2"], "seen": "a; b"}
    request = send(document, arguments)
    assert request.target == "/a%2Fb,c/x;url=true/u"
    assert (request.headers["ids"], request.headers["cookie"]) == ("1,2", "seen=a%3B%20b")


def test_a_form_body(send):
    schema = {"properties": {"To": TEXT, "on": FLAG, "tags": TEXTS, "meta": OBJECT}}
    document = api(
        body("application/x-www-form-urlencoded", schema, encoding={"meta": {"style": "deepObject"}})
    )
    request = send(document, {"To": "+1", "on": True, "tags": ["a", "b"], "meta": {"k": "v"}})
    fields = [("To", "+1"), ("on", "true"), ("tags", "a"), ("tags", "b"), ("meta[k]", "v")]
    assert parse_qsl(request.body.decode()) == fields


def test_a_multipart_body_goes_without_its_optional_file(send):
    schema = {"properties": {"note": TEXT, "meta": OBJECT, "photo": {**TEXT, "format": "binary"}}}
    request = send(api(body("multipart/form-data", schema)), {"note": "é\nb", "meta": {"a": 1}})
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(head + request.body, policy=email.policy.HTTP).iter_parts()
    fields = {
        each.get_param("name", header="content-disposition"): each.get_payload(decode=True) for each in parts
    }
    assert fields == {"note": "é\nb".encode(), "meta": b'{"a": 1}'}


@pytest.mark.parametrize(
    ("media_type", "schema", "arguments", "sent"),
    [
        ("text/plain", TEXT, {"body": "hi"}, b"hi"),
        (
            "application/merge-patch+json",
            {"properties": {"a": {**TEXT, "nullable": True}}},
            {"a": None},
            b'{"a": null}',
        ),
        ("application/json", {"oneOf": [OBJECT, OBJECT]}, {"body": {"a": 1}}, b'{"a": 1}'),
    ],
)
def test_other_bodies(send, media_type, schema, arguments, sent):
    request = send(api(body(media_type, schema)), arguments)
    assert (request.headers["content-type"], request.body) == (media_type, sent)


def test_inherited_recursive_and_read_only_fields(convert):
    node = {"$ref": "#/components/schemas/Node"}
    base = {"properties": {"id": {**TEXT, "readOnly": True}, "name": TEXT}, "required": ["id", "name"]}
    schemas = {"Node": {"allOf": [base], "type": "object", "properties": {"parent": node}}}
    result = convert(api(body("application/json", node), components={"schemas": schemas}))
    parameters = result.definition("act")["parameters"]
    assert (parameters["properties"], parameters["required"]) == ({"name": TEXT, "parent": OBJECT}, ["name"])
    assert "holds itself" in result.report and "read-only: id." in result.report


def test_a_schema_that_would_grow_without_bound_is_left_open(convert):
    def ref(level):
        return {"$ref": f"#/components/schemas/S{level}"}

    schemas = {f"S{n}": {**OBJECT, "properties": dict.fromkeys("abcde", ref(n + 1))} for n in range(30)}
    result = convert(api(body("application/json", ref(0)), components={"schemas": schemas}))
    assert list(result.definition("act")["parameters"]["properties"]) == list("abcde")
    assert "left open" in result.report


@pytest.mark.parametrize(
    ("scheme", "variables", "header", "value"),
    [
        ({"type": "http", "scheme": "Bearer"}, {"shop_token": "t0ken"}, "authorization", "Bearer t0ken"),
        ({"type": "apiKey", "in": "header", "name": "X-Auth"}, {"shop_auth_key": "k3y-1"}, "x-auth", "k3y-1"),
        ({"type": "apiKey", "in": "cookie", "name": "sid"}, {"shop_sid_key": "k3y=="}, "cookie", "sid=k3y=="),
        (
            {"type": "http", "scheme": "basic"},
            {"shop_username": "ann", "shop_password": "pass-1"},
            "authorization",
            "Basic " + b64encode(b"ann:pass-1").decode(),
        ),
    ],
)
def test_credentials_are_variables_and_may_be_optional(send, convert, scheme, variables, header, value):
    schemes = {"securitySchemes": {"way": scheme, "digest": {"type": "http", "scheme": "digest"}}}
    required = api({}, security=[{"digest": []}, {"way": []}], components=schemes)
    assert send(required, {}, **variables).headers[header] == value
    optional = api({}, security=[{}, {"way": []}], components=schemes)
    convert(optional, "--force")
    assert send(optional, {}, **variables).headers[header] == value
    assert header not in send(optional, {}).headers


def test_a_key_in_a_plain_parameter_is_kept_from_the_model(send, convert):
    document = api({"parameters": [{"name": "apiKey", "in": "query", "required": True, "schema": TEXT}]})
    assert send(document, {}, shop_api_key="k3y-1").query == {"apiKey": "k3y-1"}
    renamed = convert(document, "--prefix", "My CRM", "--force")
    assert {each["name"] for each in renamed.check()["variables"]} == {"my_crm_url", "my_crm_api_key"}


def test_the_documents_server_is_the_default_and_failures_reach_the_model(convert, server):
    servers = [{"url": server.url + "/{version}", "variables": {"version": {"default": "v1"}}}]
    result = convert(api({}, servers=servers))
    server.route("/v1/things", "Out of stock.", status=409)
    assert result.call("act", {})["reply"] == "The request failed with HTTP 409. Out of stock."
    server.route("/v1/things", "", status=204)
    assert result.call("act", {})["reply"] == "Done (HTTP 204)."


def test_a_documents_text_stays_text(send):
    odd = "\"'\\\n{air.reply_to_llm('ran')}#"
    operation = {
        "summary": odd,
        "parameters": [{"name": odd, "in": "query", "schema": TEXT}],
        **body("application/json", {"properties": {odd: TEXT}}),
    }
    document = api(operation, path="x\"'\\\n{a}}{", servers=[{"url": odd}])
    request = send(document, {"a": "0", "air.reply_to_llm_ran": "1", "body_air.reply_to_llm_ran": "2"})
    assert unquote(request.path) == "/x\"'\\\n0}{"
    assert (request.query, request.json()) == ({odd: "1"}, {odd: "2"})


def test_no_reference_is_fetched(convert, server):
    elsewhere = {"$ref": f"{server.url}/parts.json#/Thing"}
    assert "never fetched" in convert(api({"parameters": [elsewhere]})).report
    result = convert(api(body("application/json", {"properties": {"thing": elsewhere}})))
    assert result.names == ["act"] and "never fetched" in result.report
    assert server.requests == []


@pytest.mark.parametrize(
    ("operation", "reason"),
    [
        (body("image/png", {}), "uploads a file"),
        (body("multipart/form-data", {"properties": {"a": TEXT, "b": {}}, "required": ["b"]}), "uploads"),
        (body("multipart/form-data", {"properties": {"photo": {**TEXT, "format": "binary"}}}), "uploads"),
        (body("application/xml", OBJECT), "no JSON form"),
        ({"security": [{"unknown": []}]}, "does not describe"),
        ({"requestBody": {"$ref": "#/paths/~1things/post/requestBody"}}, "leads back to itself"),
    ],
)
def test_what_cannot_be_expressed_is_skipped_with_its_reason(convert, operation, reason):
    result = convert(api(operation))
    assert (result.status, result.names) == (1, [])
    assert result.report.startswith("skipped POST /things: ") and reason in result.report


def test_yaml_is_read_as_openapi_asks(convert):
    result = convert("""\
openapi: 3.0.0
x-shared: &shared {in: query}
paths:
  /a/b:
    parameters:
      - <<: *shared
        name: on
        schema: {type: string, enum: [NO, 2024-01-01, 12:30, 007], maxLength: 10}
    get: {responses: {200: {content: {application/json: {}}}}}
""")
    schema = {**TEXT, "enum": ["NO", "2024-01-01", "12:30", "007"], "maxLength": 10}
    assert result.definition("get_a_b")["parameters"]["properties"] == {"on": schema}
    assert json.dumps({"Accept": "application/json"}) in (result.out / "get_a_b.py").read_text()


@pytest.mark.parametrize(
    ("schema", "choices"),
    [
        ("{type: string, enum: [1.10, 1.1, TRUE]}", ["1.10", "1.1", "TRUE"]),
        ("{enum: [1.9, 1.10]}", ["1.9", "1.10"]),
        ("{allOf: [{type: string}], enum: [1.10]}", ["1.10"]),
        ("{type: number, enum: [1.10, 2]}", [1.1, 2]),
    ],
)
def test_a_yaml_choice_keeps_its_spelling_unless_it_is_a_number(convert, schema, choices):
    operation = f"{{operationId: act, parameters: [{{name: v, in: query, schema: {schema}}}]}}"
    result = convert(f"openapi: 3.0.0\npaths:\n  /a:\n    get: {operation}\n")
    assert result.definition("act")["parameters"]["properties"]["v"]["enum"] == choices


def test_an_integer_written_with_a_point_goes_without_it(send):
    counts = {"type": "array", "items": COUNT}
    parameters = [parameter(place, place, COUNT) for place in ("path", "query", "header", "cookie")]
    parameters += [parameter("ids", "query", counts, explode=False)]
    schema = {"properties": {"n": COUNT, "lines": counts, "price": {"type": "number"}}}
    document = api({"parameters": parameters, **body("application/json", schema)}, path="/{path}")
    arguments = {"path": 5.0, "query": -5.0, "header": 1e20, "cookie": 0.0, "ids": [1.0, 2]}
    request = send(document, arguments | {"n": 5.0, "lines": [3.0], "price": 2.5})
    assert unquote(request.target) == "/5?query=-5&ids=1,2"
    assert (request.headers["header"], request.headers["cookie"]) == (str(10**20), "cookie=0")
    assert request.body == b'{"n": 5, "lines": [3], "price": 2.5}'


@pytest.mark.parametrize(
    ("media_type", "schema", "arguments", "sent"),
    [
        (FORM, {"properties": {"n": COUNT}}, {"n": 5.0}, b"n=5"),
        ("application/json", {"type": "array", "items": COUNT}, {"body": [5.0]}, b"[5]"),
    ],
)
def test_integers_in_other_bodies(send, media_type, schema, arguments, sent):
    assert send(api(body(media_type, schema)), arguments).body == sent


def test_null_is_never_sent_as_a_word(send, convert, server):
    maybe = {**TEXT, "nullable": True}
    several = {"type": "array", "items": maybe}
    parameters = [parameter(place, place, maybe) for place in ("path", "query", "header", "cookie")]
    parameters += [parameter("list", "cookie", several), parameter("ids", "query", several, explode=False)]
    parameters += [parameter("open", "path", {})]
    document = api({"parameters": parameters}, path="/{path}/{open}")
    given = {"path": "a", "open": 1, "query": None, "header": None, "cookie": None}
    request = send(document, given | {"list": [], "ids": [None, "b"]})
    assert request.target == "/a/1?ids=b" and not {"header", "cookie"} & set(request.headers)
    for name in ("path", "open"):
        result = convert(document).call("act", given | {name: None}, shop_url=server.url)
        assert result["error"]["code"] == "invalid_arguments"


STORED = {"properties": {"id": {**TEXT, "readOnly": True}, "name": TEXT}}
BOTH = {"required": ["id", "name"]}


@pytest.mark.parametrize(
    ("schema", "arguments"),
    [
        ({"allOf": [STORED, BOTH]}, {"name": "a"}),
        ({"allOf": [{"allOf": [STORED]}], **BOTH}, {"name": "a"}),
        ({"allOf": [{"properties": {"id": TEXT}, **BOTH}, STORED]}, {"name": "a"}),
        ({"allOf": [{"properties": {"pet": STORED}}, {"properties": {"pet": BOTH}}]}, {"pet": {"name": "a"}}),
        ({**STORED, "oneOf": [BOTH]}, {"body": {"name": "a"}}),
        ({**BOTH, "oneOf": [STORED]}, {"body": {"name": "a"}}),
    ],
)
def test_a_read_only_field_is_not_asked_for_wherever_it_is_required(send, convert, schema, arguments):
    document = api(body("application/json", schema))
    assert send(document, arguments).json() == arguments.get("body", arguments)
    parameters = json.dumps(convert(document).definition("act")["parameters"])
    assert '"id"' not in parameters and '"required": ["name"]' in parameters


@pytest.mark.parametrize(
    ("media_type", "rules", "arguments"),
    [
        ("application/json", {"required": ["api_key"]}, {"to": "a"}),
        ("application/json", {}, {"to": "a"}),
        ("application/json", {"required": ["api_key"], "additionalProperties": True}, {"body": {"to": "a"}}),
        (FORM, {"required": ["api_key"]}, {"to": "a"}),
    ],
)
def test_a_key_in_the_body_is_kept_from_the_model(send, convert, media_type, rules, arguments):
    document = api(body(media_type, {"properties": {"api_key": TEXT, "to": TEXT}, **rules}))

    def fields(**variables):
        request = send(document, arguments, **variables)
        return dict(parse_qsl(request.body.decode())) if media_type == FORM else request.json()

    assert fields(shop_api_key="k3y-1") == {"to": "a", "api_key": "k3y-1"}
    assert "api_key" not in json.dumps(convert(document).definition("act"))
    if not rules:
        assert fields() == {"to": "a"}


def test_only_the_callers_own_key_becomes_a_variable(convert):
    parameters = [parameter(name, "query") for name in ("revoked_api_key", "customerApiKey", "shop_api_key")]
    parameters += [parameter(name, "header") for name in ("X-Old-Api-Key", "DD-API-KEY")]
    parameters += [parameter("api_key", "query", FLAG)]
    schema = {"properties": {"new_api_key": TEXT, "authorization": TEXT}}
    result = convert(api({"parameters": parameters, **body("application/json", schema)}))
    kept = ["revoked_api_key", "customerApiKey", "X-Old-Api-Key", "api_key", "new_api_key", "authorization"]
    assert list(result.definition("act")["parameters"]["properties"]) == kept
    variables = {each["name"] for each in result.check()["variables"]}
    assert variables == {"shop_url", "shop_api_key", "shop_dd_api_key"}


@pytest.mark.parametrize(
    ("path", "parameters", "target", "required"),
    [
        ("/s?q={q}", [parameter("q", "query")], "/s?q=a%26b", []),
        ("/s?q={q}", [parameter("q", "path")], "/s?q=a%26b", ["q"]),
        ("/s?q={q}", [], "/s?q=a%26b", ["q"]),
        ("/s?q={text}#2", [parameter("text", "query", required=True)], "/s?q=a%26b", ["q"]),
        ("/s?q={q}&all&v=2", [parameter("q", "query"), parameter("v", "query")], "/s?all&v=2&q=a%26b", []),
        ("/s?q=name:{q}", [parameter("q", "query")], "/s?q=name:a%26b", ["q"]),
        ("/s{?q}", [], "/s?q=a%26b", []),
    ],
)
def test_a_query_written_into_the_path_is_sent_once(send, convert, path, parameters, target, required):
    document = api({"parameters": parameters}, path=path)
    assert send(document, {"q": "a&b"}).target == target
    schema = convert(document).definition("act")["parameters"]
    assert (list(schema["properties"]), schema["required"]) == (["q"], required)


def test_a_parameter_with_a_keywords_name_and_an_open_schema_is_sent(send):
    document = api({"parameters": [parameter("$defs", "query", {})]})
    assert unquote(send(document, {"defs": "a"}).target) == "/things?$defs=a"
