"""The checks of `auth`, and of keys that are typed where it belongs."""

import pytest

from functions_app.operations.custom import Auth
from tests.support.yaml_samples import TRACK, fixed, read

KEY = "sk_live_4f9a71c2e8b3d6a0c5e7"
URL = "https://parcels.example.com/track"


def track(auth="", *, url=URL, headers="{}", method="GET"):
    text = TRACK.replace(URL, url).replace("{}", headers).replace("GET", method)
    if auth:
        text += f"    auth: {auth}\n"
    return text


def auth_of(text):
    [declared], problems = read(text)
    assert problems == []
    return declared.execution.auth


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("{variable: crm}", Auth("crm", "header", "Authorization", "Bearer ")),
        ("{variable: crm, header: authorization}", Auth("crm", "header", "authorization", "Bearer ")),
        ('{variable: crm, prefix: ""}', Auth("crm", "header", "Authorization", "")),
        ('{variable: crm, prefix: "Token token="}', Auth("crm", "header", "Authorization", "Token token=")),
        ("{variable: CRM.key-2, header: X-Api-Key}", Auth("CRM.key-2", "header", "X-Api-Key", "")),
        ("{variable: crm, query: api_key}", Auth("crm", "query", "api_key", "")),
        ("{variable: crm, query: Authorization}", Auth("crm", "query", "Authorization", "")),
    ],
)
def test_header_and_prefix_have_their_defaults(typed, meant):
    assert auth_of(track(typed)) == meant


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        (track("{variable: a, header: X-Key, query: key}"), "bad_auth", "not both"),
        (track("{header: X-Key}"), "missing_field", "variable"),
        (track("{variable: }"), "bad_auth", "only a name"),
        (track(f"{{variable: {'x' * 129}}}"), "bad_auth", "up to 128"),
        (track(f"{{variable: {KEY}}}"), "bad_auth", "a key, not a name"),
        (track("{variable: 4f9a71c2e8b3d6a0c5e74f9a71c2e8b3}"), "bad_auth", "a key, not a name"),
        (track(f"{{variable: a, value: {KEY}}}"), "unknown_key", "stays out of this file"),
        (track(f'{{variable: a, prefix: "Bearer {KEY}"}}'), "bad_auth", "only the text before"),
        (track('{variable: a, prefix: "Bearer {{a}}"}'), "bad_auth", "only the text before"),
        (track('{variable: a, prefix: "a\\nb"}'), "bad_auth", "one line"),
        (track(f"Bearer {KEY}"), "wrong_type", "auth: {variable: NAME}"),
        (track("[a]"), "wrong_type", "auth: {variable: NAME}"),
        (track("{variable: a, type: bearer}"), "unknown_key", "needs none"),
        (track('{variable: a, header: "Authorization: Bearer"}'), "bad_auth", "goes into prefix"),
        (track("{variable: a, header: Bearer}"), "bad_auth", "Leave header out"),
        (track("{variable: a, header: Host}"), "bad_auth", "cannot carry a key"),
        (track("{variable: a, header: Content-Length}"), "bad_auth", "the console's to set"),
        (track("{variable: a, query: true}"), "bad_auth", "query: api_key"),
        (track('{variable: a, query: "a&b"}'), "bad_auth", "query: api_key"),
        (track("{variable: a, query: call_sid}"), "reserved_name", "reserved"),
        (track("{variable: a}") + "    header: X-Key\n", "unknown_key", "inside auth"),
        (TRACK + "  auth: {variable: a}\n", "unknown_key", "inside execution"),
        (track("{variable: a, header: x-id}", headers="{X-Id: b}"), "auth_clash", "Remove it from headers"),
        (track("{variable: a, query: id}", url=f"{URL}?v=1&I%44="), "auth_clash", "out of the url"),
        (track("{variable: a}", url="https://me@example.com"), "auth_clash", "out of the url"),
        (track("{variable: a, query: number}"), "auth_clash", "rename this argument"),
        (track("{variable: a, query: Number}", method="DELETE"), "auth_clash", "rename this argument"),
    ],
)
def test_a_wrong_auth_is_one_error_that_quotes_no_key(text, code, said):
    declared, [problem] = read(text)
    assert (declared, problem.severity, problem.code) == ([], "error", code)
    assert said in problem.message
    assert "4f9a71c2" not in str(problem.as_json())


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("{variable: a, prefix: Bearer}", "{variable: a}"),
        ("\n      variable: a\n      prefix: Bearer ", "{variable: a}"),
        ('{variable: a, header: X-Auth, prefix: "Token"}', '{variable: a, header: X-Auth, prefix: "Token "}'),
        ("{variable: a, prefix: Zoho-oauthtoken}", '{variable: a, prefix: "Zoho-oauthtoken "}'),
        ("\n      variable: a\n      prefix:", '{variable: a, prefix: ""}'),
        ("crm_token", "{variable: crm_token}"),
        ('{variable: "{{crm_token}}"}', "{variable: crm_token}"),
        ("{variable: $CRM_TOKEN}", "{variable: CRM_TOKEN}"),
        ("{variable: crm token}", "{variable: crm_token}"),
        ("{varaible: a}", "{variable: a}"),
        ('{variable: a, query: "?api_key="}', "{variable: a, query: api_key}"),
    ],
)
def test_a_fix_mends_the_slip(wrong, right):
    text = track(wrong)
    [problem] = read(text)[1]
    assert auth_of(fixed(text, problem.fix)) == auth_of(track(right))


def test_an_argument_in_the_body_with_the_keys_name_is_a_warning():
    [_], [problem] = read(track("{variable: a, query: number}", method="POST"))
    assert (problem.severity, problem.code) == ("warning", "auth_clash")


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        (track(url=f"{URL}?api_key=hunter2"), "credential", "auth: {variable: NAME, query: api_key}"),
        (track(url=f"{URL}?v=1&appid=hunter2"), "credential", "auth: {variable: NAME, query: appid}"),
        (track(url=URL + "?key=${MAPS}"), "not_filled_in", "auth: {variable: MAPS, query: key}"),
        (track(url=URL + "/{number}?key=hunter2"), "credential", "auth: {variable: NAME, query: key}"),
        (track(url=URL + "/${account}"), "not_filled_in", "AirScript"),
        (track(url="https://me:hunter2@example.com"), "credential", "auth can send"),
        (track(headers="{X-Key: hunter2}"), "credential", "auth: {variable: NAME, header: X-Key}"),
        (track(headers="{Authorization: Bearer hunter2}"), "credential", "auth: {variable: NAME} "),
    ],
)
def test_a_key_in_the_url_or_a_header_stays_valid_and_is_pointed_to_auth(text, code, line):
    [_], [problem] = read(text)
    assert (problem.severity, problem.code, problem.fix) == ("warning", code, None)
    assert line in problem.message and "hunter2" not in problem.message


@pytest.mark.parametrize("query", ["project_key=OPS", "page_token=1", "$filter=a&$top=5", "api_key="])
def test_an_ordinary_query_gets_no_warning(query):
    assert auth_of(track(url=f"{URL}?{query}")) is None
