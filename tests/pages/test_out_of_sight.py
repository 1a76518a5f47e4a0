"""What a console's first admin does not meet until there is a use for it."""

import re

from tests.support.many_services import log_runs, main_of, words

ADVANCED = re.compile(r"trial|releas|approval|librar|sign-in", re.IGNORECASE)
SETTINGS = ["members", "members/invite", "keys", "keys/new", "alerts", "privacy", "folder"]
PLATFORM = ["", "services/new/", "services/acme/attention/", "functions/get_weather/services/", "alerts/"]


def test_unused_capabilities_are_not_brought_up(cast):
    paths = ["/s/acme/runs/", *(f"/s/acme/settings/{page}/" for page in SETTINGS)]
    paths += [f"/platform/{page}" for page in PLATFORM]
    for path in paths:
        page = main_of(cast.owner.get(path))
        for fold in page.select("details.fold"):
            fold.decompose()
        assert not ADVANCED.findall(words(page)), path


def test_the_platforms_settings_are_one_tab_that_leads_to_each(cast):
    def links(path, within):
        return {words(each): each["href"] for each in main_of(cast.owner.get(path)).select(f"{within} a")}

    assert links("/platform/", ".subtabs") == {}
    settings = links(links("/platform/", ".tabs")["Settings"], ".subtabs")
    assert list(settings) == ["API keys", "Alerts", "Playground model", "Search", "Vault"]
    assert all(links(path, ".subtabs") == settings for path in settings.values())


def test_runs_has_filters_once_there_is_something_to_filter(cast):
    def runs(query=""):
        return main_of(cast.viewer.get(f"/s/acme/runs/{query}"))

    assert runs().select("form") == []
    assert "Look back" not in words(runs())

    log_runs(cast.admin.actor.service, 1, hours_ago=48)
    assert "Look back" in words(runs())
    assert not runs().select_one("form details").has_attr("open")
    assert runs("?conversation=c-1").select_one("form details").has_attr("open")
