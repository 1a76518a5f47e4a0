"""The routes under /platform that are the platform's alone, its variables, and how all are documented."""

from concurrent.futures import ThreadPoolExecutor

from functions_app.models import ApiKey, AuditEntry, Service
from tests.support.api_agent import call, offer, refusal
from tests.support.cast import make_pair, reading

SECRET = "hush-4f9a71-value"


def test_a_put_creates_a_service_renames_it_and_can_be_repeated(served):
    def put(**body):
        return served.platform("PUT", "/services/initech", json=body).json()

    assert put() == put() == {"slug": "initech", "name": "initech"}
    assert put(name="Zürich") == put(name="Zürich") == put() == {"slug": "initech", "name": "Zürich"}
    entries = AuditEntry.objects.filter(subject="initech", actor="platform key: deploy").order_by("pk")
    assert [entry.action for entry in entries] == ["service.create", "service.rename"]


def test_puts_of_one_new_slug_at_once_all_succeed(served):
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda _: served.platform("PUT", "/services/initech", json={}), range(6))
    assert {answer.status_code for answer in answers} == {200}
    assert AuditEntry.objects.filter(subject="initech").count() == 1


def test_a_bad_slug_or_name_changes_nothing(served):
    for slug, name in (
        ("Not A Slug", "Fine"),
        ("a" * 65, None),
        ("new", " "),
        ("acme", ""),
        ("new", "n" * 101),
    ):
        assert refusal(served.platform("PUT", f"/services/{slug}", json={"name": name}))[0] == 422, slug
    assert {service.name for service in Service.objects.all()} == {"Acme", "Globex"}


def test_following_next_stays_under_the_platform(served, cast):
    for slug in ("a-b", "a_b", "ab", "a"):
        served.platform("PUT", f"/services/{slug}", json={})
    for path in ("/services", "/functions"):
        items, url = [], f"{served.url}/api/v1/platform{path}?limit=2"
        while url:
            assert url.startswith(f"{served.url}/api/v1/platform{path}?")
            page = served.api("GET", url, cast.platform_key).json()
            items, url = items + page["items"], page["next"]
        assert items == served.platform("GET", path).json()["items"] and len(items) > 2


def test_a_key_made_for_a_service_is_that_services_own(served, cast):
    made = served.platform("POST", "/services/globex/keys", json={"name": "CI", "scope": "manage"})
    key = made.json()["key"]
    assert (made.status_code, served.api("GET", "/agents", key).status_code) == (201, 200)
    assert served.api("GET", "/agents", key, {"X-Service": "acme"}).status_code == 403
    assert served.api("GET", "/platform/services", key).status_code == 403
    for path in ("/settings/keys/", "/settings/audit/"):
        page = cast.stranger.page(path)
        assert "platform key: deploy" in page and key not in page


def test_a_key_that_a_service_cannot_have_is_refused(served):
    offer(served)
    stored = ApiKey.objects.count()
    for slug, fields, status in (
        ("acme", {"scope": "platform"}, 422),
        ("acme", {"name": " "}, 422),
        ("acme", {"agents": []}, 422),
        ("acme", {"agents": ["desk", "absent"]}, 422),
        ("acme", {"agents": ["desk"], "scope": "manage"}, 422),
        ("globex", {"agents": ["desk"]}, 422),
        ("absent", {}, 404),
    ):
        body = {"name": "Site", "scope": "call", **fields}
        assert refusal(served.platform("POST", f"/services/{slug}/keys", json=body))[0] == status, fields
    assert ApiKey.objects.count() == stored


def test_a_platform_value_reaches_the_services_until_it_is_removed(served):
    offer(served, reading("city"))
    saved = served.platform("PUT", "/variables/city", json={"value": "Oslo"}).json()
    assert (saved["source"], saved["value"], saved["set_by"]) == ("platform", "Oslo", "platform key: deploy")
    assert saved in served.platform("GET", "/variables").json()["items"]
    assert call(served)["reply"] == "Oslo"
    [inherited] = served.in_service("acme", "GET", "/variables").json()["items"]
    assert (inherited["source"], inherited["set_by"]) == ("platform", None)
    assert served.platform("DELETE", "/variables/city").status_code == 204
    assert "Oslo" not in call(served)["reply"]
    assert served.platform("DELETE", "/variables/city").status_code == 404


def test_a_secret_of_the_platform_must_be_locked_and_never_comes_out(served, web_server):
    def put(**body):
        return served.platform("PUT", "/variables/api_key", json=body)

    server = web_server()
    server.route("/", lambda request: "fine")
    host = server.url.removeprefix("http://")
    assert refusal(put(value=SECRET))[0] == 422
    saved = put(value=SECRET, hosts=[host])
    assert (saved.json()["is_set"], saved.json()["hosts"]) == (True, [host])
    assert SECRET not in saved.text + served.platform("GET", "/variables").text
    headers = '{"Authorization": air.get_config("api_key")}'
    offer(served, make_pair(body=f'air.reply_to_llm(await air.http_get("{server.url}/", headers={headers}))'))
    assert call(served)["ok"] and server.requests[0].headers["authorization"] == SECRET
    assert put(hosts=[host, "other.example"]).json()["is_set"] is False


def test_the_platforms_sign_in_is_shown_only_under_the_platform(served):
    offer(served, reading("crm"))
    oauth = {"grant": "client_credentials", "token_url": "https://id.example/token", "client_id": "ours"}
    body = {"oauth": {**oauth, "client_secret": SECRET}, "hosts": ["crm.example"]}
    saved = served.platform("PUT", "/variables/crm", json=body)
    assert saved.json()["oauth"]["client_id"] == "ours" and SECRET not in saved.text
    for path in ("/variables", "/agents/desk/variables"):
        [inherited] = served.in_service("acme", "GET", path).json()["items"]
        assert (inherited["source"], inherited["oauth"]) == ("platform", None)


def test_a_push_of_the_globals_may_be_as_large_as_a_services(served):
    body = " " * 3_000_000 + '{"files": {}}'
    assert served.platform("PUT", "/bundle?dry_run=true", content=body).status_code != 413
    assert served.platform("PUT", "/services/acme", content=body).status_code == 413


def test_the_document_gives_each_prefix_its_key_and_header(served):
    paths = served.api("GET", "/openapi.json", key=None).json()["paths"]
    operations = [(path, operation) for path, methods in paths.items() for operation in methods.values()]
    for path, operation in operations:
        is_platforms = path.startswith("/api/v1/platform/")
        takes_header = "X-Service" in [parameter["name"] for parameter in operation["parameters"]]
        assert (operation["security"] == [{"PlatformKey": []}]) == is_platforms != takes_header, path
    ids = [operation["operationId"] for _, operation in operations]
    assert len(set(ids)) == len(ids)
    assert paths["/api/v1/functions"]["get"]["operationId"] == "list_functions"
    assert paths["/api/v1/functions"]["get"]["tags"] == ["Functions"]
    page = served.api("GET", "/docs", key=None).text
    assert page.count("Needs a platform key.") == sum("/platform/" in path for path, _ in operations)
