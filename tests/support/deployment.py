"""Consoles in processes of their own, with an agent whose function sends a secret to a local server."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import httpx2

from tests.support.api_agent import CALLS, eventually, files
from tests.support.cast import PASSWORD, make_pair
from tests.support.live import EMAIL

SECRET = "hush-4f9a71-value"


def bootstrap(console):
    done = console.run("bootstrap", "--email", EMAIL, "--service", "acme", AIRSCRIPT_ADMIN_PASSWORD=PASSWORD)
    assert done.returncode == 0, done
    return done.stdout.splitlines()[-1]


class Remote:
    """Like `served`, for any address. Each request has its own connection, so every worker gets some."""

    def __init__(self, url, key, **options):
        self.url, self.key = url, key
        limits = httpx2.Limits(max_keepalive_connections=0)
        self.client = httpx2.Client(
            base_url=f"{url}/api/v1", timeout=60, trust_env=False, limits=limits, **options
        )

    def api(self, method, path, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.key}", **(headers or {})}
        return self.client.request(method, path, headers=headers, **options)

    def submit(self, path, fields, headers=None, **options):
        """Opens a page and posts its form, as a browser does."""
        page = self.client.get(self.url + path, headers=headers)
        token = re.search('csrfmiddlewaretoken" value="(.*?)"', page.text)[1]
        data, headers = {**fields, "csrfmiddlewaretoken": token}, {"Origin": self.url, **(headers or {})}
        return self.client.post(self.url + path, data=data, headers=headers, **options)

    def post(self, path, **fields):
        """Posts as a page's script does, and follows where that leads."""
        token = next(cookie.value for cookie in self.client.cookies.jar if "csrf" in cookie.name)
        headers = {"X-CSRFToken": token}
        return self.client.post(self.url + path, data=fields, headers=headers, follow_redirects=True)

    def sign_in(self, email=EMAIL, password=PASSWORD, **options):
        return self.submit("/accounts/login/", {"login": email, "password": password}, **options)

    def run_ids(self):
        ids, page = set(), {"next": "?"}
        while page["next"]:
            page = self.api("GET", f"/runs?{page['next'].partition('?')[2] or 'limit=500'}").json()
            ids |= {run["id"] for run in page["items"]}
        return ids


def sender(server):
    body = f'await air.http_post("{server.url}/in", json=air.get_config("api_key"))\nair.reply_to_llm("sent")'
    server.route("/in", "thanks")
    return make_pair("send", body)


def set_secret(remote, value=SECRET):
    remote.api("PUT", "/agents/desk/variables/api_key", json={"value": value}).raise_for_status()


class Load:
    """Calls and saves without a pause. Notes what was acknowledged, and what was not."""

    def __init__(self, remote, function="greet"):
        self.remote, self.function = remote, function
        self.runs, self.saves, self.failures = [], [], []
        self._numbers, self._stopped = count(), threading.Event()

    @contextmanager
    def running(self):
        with ThreadPoolExecutor(4) as pool:
            loops = [pool.submit(self._repeat, work) for work in (self._save, *[self._call] * 3)]
            try:
                self.goes_on()
                yield self
                self.goes_on()
            finally:
                self._stopped.set()
        for loop in loops:
            loop.result()

    def goes_on(self):
        runs, saves = len(self.runs), len(self.saves)
        eventually(lambda: len(self.runs) > runs + 10 and len(self.saves) > saves + 2)

    def _repeat(self, work):
        while not self._stopped.is_set():
            try:
                work()
            except httpx2.HTTPStatusError as error:
                self.failures.append(error.response.status_code)

    def _call(self):
        result = self.remote.api("POST", CALLS, json={"name": self.function}).raise_for_status().json()
        assert result["ok"], result
        self.runs.append(result["run_id"])

    def _save(self):
        pair = make_pair(f"saved_{next(self._numbers)}")
        self.remote.api("PUT", f"/functions/{pair.name}", json=files(pair)).raise_for_status()
        self.saves.append(pair)


def assert_kept(remote, runs, saves):
    assert set(runs) <= remote.run_ids()
    for pair in saves:
        assert remote.api("GET", f"/functions/{pair.name}").json().get("definition") == pair.definition


def assert_refused(result, status, reason):
    assert (result.returncode, reason in result.stderr, "Traceback" in result.stderr) == (
        status,
        True,
        False,
    ), result
