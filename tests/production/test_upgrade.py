"""What was stored with the first release opens in this one."""

import re

from tests.support.cast import PASSWORD
from tests.support.deployment import Remote
from tests.support.first_release import LAST_MIGRATION
from tests.support.live import EMAIL, Console
from tests.support.paths import ROOT


def test_drafts_and_histories_of_the_first_release_open(tmp_path, start_console):
    old = Console(tmp_path / "old")
    assert old.run("manage", "migrate", *LAST_MIGRATION).returncode == 0
    command = f"from tests.support.first_release import store; store({EMAIL!r}, {PASSWORD!r})"
    stored = old.run("manage", "shell", "--no-imports", "-c", command, PYTHONPATH=str(ROOT))
    assert stored.returncode == 0, stored.stderr

    remote = Remote(start_console(AIRSCRIPT_DATA_DIR=str(old.data)).url, key=None)
    remote.sign_in()

    def page(path):
        return remote.client.get(f"{remote.url}/s/acme/{path}").raise_for_status().text

    assert "draft of the copy" in page("functions/shared/") and "which was reset" in page("functions/shared/")
    renamed = page("functions/After/")
    assert "draft of my own" in renamed and "Agents still use what was saved" in renamed
    assert "Before" not in renamed
    assert "# mine" in page("agents/desk/functions.yaml/")
    [stray] = re.findall(r"functions/-/drafts/\d+/", page("functions/"))
    assert "stray own" in page(stray)
    assert remote.client.get(f"{remote.url}/s/acme/functions/before/").headers["Location"].endswith("/After/")
