from concurrent.futures import ThreadPoolExecutor

import httpx2

from tests.support.api_agent import CALLS, files
from tests.support.cast import PASSWORD, make_pair
from tests.support.live import EMAIL, Console

BOOTSTRAP = ("bootstrap", "--email", EMAIL, "--service", "acme")


def test_bootstrap_needs_a_good_password_only_for_a_new_admin(tmp_path):
    console = Console(tmp_path, migrated=True)
    for password, cause in (("", "Set AIRSCRIPT_ADMIN_PASSWORD"), ("x1!", "too short")):
        refused = console.run(*BOOTSTRAP, AIRSCRIPT_ADMIN_PASSWORD=password)
        assert (refused.returncode, refused.stdout) == (2, "") and cause in refused.stderr
    first = console.run(*BOOTSTRAP, AIRSCRIPT_ADMIN_PASSWORD=PASSWORD)
    again = console.run(*BOOTSTRAP, AIRSCRIPT_ADMIN_PASSWORD="")
    assert (first.returncode, again.returncode) == (0, 0)
    assert first.stdout.splitlines()[-1] != again.stdout.splitlines()[-1]


def test_its_key_saves_a_function_that_every_process_runs_at_the_next_call(start_console):
    console = start_console("--workers", "2")
    key = console.run(*BOOTSTRAP, AIRSCRIPT_ADMIN_PASSWORD=PASSWORD).stdout.splitlines()[-1]
    # A new connection for each request, so that both processes get some.
    headers = {"Authorization": f"Bearer {key}", "Connection": "close"}
    with httpx2.Client(base_url=f"{console.url}/api/v1", headers=headers, timeout=60, trust_env=False) as api:

        def reply(_):
            return api.post(CALLS, json={"name": "greet"}).json()["reply"]

        for word in ("one", "two", "three"):
            api.put("/functions/greet", json=files(make_pair(body=f'air.reply_to_llm("{word}")')))
            if word == "one":
                api.put("/agents/desk", json={"functions": ["greet"]})
            with ThreadPoolExecutor(8) as pool:
                assert set(pool.map(reply, range(32))) == {word}


def test_a_platform_key_is_printed_in_place_of_the_services(start_console):
    console = start_console()
    assert console.run("bootstrap", "--email", EMAIL, AIRSCRIPT_ADMIN_PASSWORD=PASSWORD).returncode == 2

    def services_seen_after(*arguments):
        key = console.run(*arguments, AIRSCRIPT_ADMIN_PASSWORD=PASSWORD).stdout.splitlines()[-1]
        url = f"{console.url}/api/v1/platform/services"
        answer = httpx2.get(url, headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False)
        return [service["slug"] for service in answer.json()["items"]]

    assert services_seen_after("bootstrap", "--email", EMAIL, "--platform-key") == []
    assert services_seen_after(*BOOTSTRAP, "--platform-key") == ["acme"]
