"""Every page and API route, as everyone. What each should answer is in support/route_access.py."""

from itertools import product

import pytest
from django.apps import apps
from django.conf import settings
from django.test import Client

from functions_app.actions.agents import save_agent
from functions_app.actions.keys import create_key
from functions_app.models import Service
from tests.support.route_access import API, CALL_KEY, MANAGE_KEY, OPEN, PAGES, PEOPLE, PLATFORM, PLATFORM_KEY
from tests.support.routes import CODE, PRIVATE, TRIED, Scene, routes
from tests.support.streams import body_of

PAGE_ROUTES = routes("console.urls")
# MCP and the metrics are served beside the URLconfs.
API_PATHS = [*dict.fromkeys(path for _, path in routes("console.api.urls")), "mcp/<agent>", "metrics"]
SHARED_SECTIONS = ("s/<service>/functions/", "s/<service>/prompts/", "s/<service>/variables/")
SHARED_PAGES = {
    path.removeprefix("s/<service>/") for _, path in PAGE_ROUTES if path.startswith(SHARED_SECTIONS)
}
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
# What a route answers to an empty body once the key has let it in.
ADMITTED = (200, 201, 204, 400, 409, 422)


@pytest.fixture
def scene(cast, served, calcom):
    return Scene(cast, served, calcom)


def needs(name, path):
    if path.startswith("platform/") and path.removeprefix("platform/") in SHARED_PAGES:
        service_needs = PAGES.get(name.replace("platform:", "service:"))
        return service_needs and service_needs._replace(get=service_needs.get and PLATFORM.get, post="owner")
    return PAGES.get(name)


def page_requests(*, allowed):
    for name, path in PAGE_ROUTES:
        if need := needs(name, path):
            for method, least in (("GET", need.get or need.post), ("POST", need.post)):
                first = PEOPLE.index(least)
                # Above the editor, only the first who is allowed.
                admitted = PEOPLE[first : max(first, PEOPLE.index("editor")) + 1]
                for who in admitted if allowed else PEOPLE[:first]:
                    yield who, method, path, need


def everything_stored():
    models = [model for app in ("functions_app", "vault") for model in apps.get_app_config(app).get_models()]
    stored = {model.__name__: list(model.objects.order_by("pk").values()) for model in models}
    # A request that is refused is still a use of its key.
    for key in stored["ApiKey"]:
        del key["last_used_at"]
    return stored


def acmes_stamp():
    """Every write to a service replaces it."""
    return Service.objects.get(slug="acme").stamp


def test_every_route_has_an_expectation():
    missing = [f'PAGES: "{name}": …,  # /{path}' for name, path in PAGE_ROUTES if not needs(name, path)]
    missing += [f'API: "{path}": …,' for path in API_PATHS if path not in API]
    assert not missing, "Say who may use these, in tests/support/route_access.py:\n" + "\n".join(missing)
    gone = {*PAGES, *API} - {*dict(PAGE_ROUTES), *API_PATHS}
    assert not gone, f"These routes are gone, so remove them from tests/support/route_access.py: {gone}"
    # A prompt's pages are a function's, under the same names.
    names = [name for name, path in PAGE_ROUTES if "prompts/<name>" not in path]
    assert len(set(names)) == len(names), "Give each page's route a name of its own."


def test_pages_refuse_whoever_lacks_the_role(scene, cast):
    scene.fill("")
    before, faults, anonymous = everything_stored(), [], Client()
    for who, method, path, need in page_requests(allowed=False):
        response = getattr(cast, who, anonymous).generic(method, scene.fill(path))
        if who == "anonymous":
            refused = response.get("Location", "").startswith("/accounts/login/?next=")
        elif who == "stranger" and path.startswith("s/"):
            refused = response.status_code == 404
        else:
            refused = response.status_code in ((403, 405) if method == "GET" and not need.get else (403,))
        # An editor who may open a page, but not send it, is told what stands in the way.
        may_know = who == need.get == "editor"
        if not refused or (PRIVATE in response.text and not may_know):
            faults.append(f"{method} /{path} must refuse {who}, but gave {response.status_code}")
    assert not faults, "\n".join(faults)
    assert everything_stored() == before


def test_pages_admit_whoever_has_the_role(scene, cast):
    """So the refusals above are for want of the role, not of the thing. An empty form is no crash either."""
    faults, anonymous = [], Client()
    for who, method, path, need in page_requests(allowed=True):
        browser = getattr(cast, who, anonymous)
        browser.raise_request_exception = False
        response = browser.generic(method, scene.fill(path))
        if path == "accounts/logout/" and who != "anonymous":
            browser.force_login(browser.user)
        fine = {"GET": (200, 302) if need.get else (405,), "POST": (200, 302, 400, 405, 409, 422)}[method]
        sent_away = response.get("Location", "").startswith("/accounts/login/?next=")
        if sent_away or response.status_code not in (*fine, need.answer):
            crash = repr(response.exc_info[1]) if response.exc_info else ""
            faults.append(f"{method} /{path} must admit {who}, but gave {response.status_code} {crash}")
    assert not faults, "\n".join(faults)


def test_a_stranger_reaches_nothing_of_acmes_through_their_own_service(scene, cast):
    faults = []
    for method, path in product(("GET", "POST"), (path for _, path in PAGE_ROUTES if path.startswith("s/"))):
        address, stamp = scene.fill(path).replace("/s/acme/", "/s/globex/"), acmes_stamp()
        response = cast.stranger.generic(method, address)
        if path.count("<") == 1:
            fine = PRIVATE.encode() not in response.content
        elif method == "POST" and ("functions/<name>/" in path or "prompts/<name>/" in path):
            # The editor works on the posted text, under any name that is free in the stranger's service.
            fine = CODE.encode() not in body_of(response)
        else:
            fine = response.status_code in (404, 405, 422)
        if not fine or acmes_stamp() != stamp:
            faults.append(f"{method} /{path} gave {response.status_code}")
    assert not faults, "\n".join(faults)


def test_no_page_of_a_service_shows_a_trial_that_it_is_not_in(scene, cast):
    scene.fill("")
    own, shared = scene.values["functions/<name>"], scene.values["platform/functions/<name>"]
    assert TRIED in cast.stranger.page(f"/functions/{shared}/")
    for _, path in PAGE_ROUTES:
        if path.startswith("s/"):
            address = scene.fill(path)
            if "<name>" in path:
                address = address.replace(own, shared)
            assert TRIED.encode() not in cast.admin.get(address).content, path


def test_a_form_from_another_site_is_refused(scene, cast):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(cast.owner.user)
    assert [path for _, path in PAGE_ROUTES if browser.post(scene.fill(path)).status_code != 403] == []


class ApiWalk:
    def __init__(self, scene):
        self.scene, self.served = scene, scene.served

    def send(self, method, path, key=None, service=None, **headers):
        if service:
            headers["X-Service"] = service
        body, headers["Accept"] = {}, "application/json"
        if path.startswith("mcp/"):
            body, headers["Accept"] = PING, "application/json, text/event-stream"
        elif path.endswith(("/calls", "/hooks/retell")):
            # Or it would be refused before its agent is looked up.
            body = {"name": "absent"}
        elif path.endswith("/hooks/vapi"):
            body = {"message": {"toolCallList": [{"id": "1", "name": "absent"}]}}
        return self.served.api(method, self.served.url + self.scene.fill(path), key, headers, json=body)

    def requests(self, *needed):
        for path in (path for path in API_PATHS if API.get(path) in needed):
            methods = "POST" if path.startswith("mcp/") else self.send("OPTIONS", path).headers.get("Allow")
            # Sorted, so that a DELETE never finds what a PUT before it has made.
            yield from sorted((method.strip(), path) for method in (methods or "GET").split(","))


@pytest.fixture
def api(scene):
    return ApiWalk(scene)


def test_the_api_takes_no_session_in_place_of_a_key(api, cast):
    cookie = settings.SESSION_COOKIE_NAME
    sessions = {who: getattr(cast, who).cookies[cookie].value for who in PEOPLE[1:]}
    for method, path in api.requests(CALL_KEY, MANAGE_KEY, PLATFORM_KEY):
        for who, session in {"anonymous": "", **sessions}.items():
            assert api.send(method, path, Cookie=f"{cookie}={session}").status_code == 401, (
                method,
                path,
                who,
            )
    for method, path in api.requests(OPEN):
        response = api.send(method, path)
        assert response.status_code in (200, 404) and PRIVATE not in response.text, (method, path)


def test_every_route_under_the_platform_needs_the_platform_key():
    under_it = {path for path in API if path.startswith("api/v1/platform/")}
    assert under_it == {path for path, needed in API.items() if needed == PLATFORM_KEY}


def test_the_api_refuses_every_key_that_is_not_for_the_route(api, cast):
    save_agent(cast.admin.actor, slug="other")
    limited_key = create_key(cast.admin.actor, name="limited", scope="call", agents=["other"])
    # The key, its X-Service, and what it gets where a call key, a manage key or the platform key is needed.
    refusals = {
        "no key": (None, "acme", 401, 401, 401),
        "a wrong key": ("air_wrong", "acme", 401, 401, 401),
        "a call key": (cast.call_key, None, None, 403, 403),
        "a call key that names its service": (cast.call_key, "acme", None, 403, 403),
        "a call key that names another service": (cast.call_key, "globex", 403, 403, 403),
        "a key for another agent": (limited_key, None, 404, 403, 403),
        "a manage key": (cast.manage_key, None, None, None, 403),
        "a manage key that names its service": (cast.manage_key, "acme", None, None, 403),
        "a stranger's key that names this service": (cast.stranger_key, "acme", 403, 403, 403),
        "a platform key that names no service": (cast.platform_key, None, 422, 422, None),
        "a platform key that names an unknown service": (cast.platform_key, "absent", 404, 404, None),
    }
    api.scene.fill("")
    before, faults = everything_stored(), []
    for column, needed in enumerate((CALL_KEY, MANAGE_KEY, PLATFORM_KEY)):
        for (method, path), (who, (key, service, *statuses)) in product(
            api.requests(needed), refusals.items()
        ):
            if statuses[column] is None:
                continue
            response = api.send(method, path, key, service)
            # An empty body alone would get a 422 too.
            is_explained = key != cast.platform_key or "X-Service" in response.text
            if response.status_code != statuses[column] or not is_explained or PRIVATE in response.text:
                faults.append(f"{method} /{path} must refuse {who}, but gave {response.status_code}")
    assert not faults, "\n".join(faults)
    assert everything_stored() == before


def test_the_api_admits_a_call_key_for_all_agents_or_for_this_one(api, cast):
    api.scene.fill("")
    for method, path in api.requests(CALL_KEY):
        for key in (cast.call_key, api.scene.limited_key):
            assert api.send(method, path, key).status_code == 200, (method, path)


def test_a_platform_key_that_names_the_service_gets_what_its_manage_key_gets(api, cast):
    for method, path in api.requests(CALL_KEY, MANAGE_KEY):
        own = api.send(method, path, cast.manage_key)
        platforms = api.send(method, path, cast.platform_key, "acme")
        assert own.status_code == platforms.status_code and own.status_code in ADMITTED, (method, path)
        assert TRIED not in own.text + platforms.text, (method, path)


def test_the_platforms_routes_admit_its_key_and_show_nothing_of_a_services_own(api, cast):
    for method, path in api.requests(PLATFORM_KEY):
        response = api.send(method, path, cast.platform_key)
        assert response.status_code in ADMITTED and CODE not in response.text, (method, path)


@pytest.mark.parametrize("key", ["stranger_key", "platform_key"])
def test_a_key_in_another_service_neither_reads_nor_changes_anything_of_acmes(api, cast, key):
    # Lists first, before the stranger has things of the same names.
    for method, path in sorted(api.requests(CALL_KEY, MANAGE_KEY), key=lambda request: "<" in request[1]):
        api.scene.fill(path)
        stamp = acmes_stamp()
        response = api.send(method, path, getattr(cast, key), "globex")
        assert acmes_stamp() == stamp, (method, path)
        if "<" not in path:
            assert PRIVATE.encode() not in response.content, (method, path)
        elif method != "PUT" or path.count("<") > 1:
            # A PUT of a new name makes the stranger's own thing. Bodies are checked before names.
            assert response.status_code in ((404,) if method in ("GET", "DELETE") else (404, 422)), (
                method,
                path,
            )
