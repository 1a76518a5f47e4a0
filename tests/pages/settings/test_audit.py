import html
import re
from datetime import UTC, datetime

import pytest

from functions_app.models import AuditEntry


def subjects(person, path="/s/acme/settings/audit/", **filters):
    response = person.get(path, filters or None)
    assert response.status_code == 200
    return re.findall(r'class="row-title"[^>]*>(.*?)</', response.text)


@pytest.fixture
def log(cast):
    AuditEntry.objects.all().delete()
    cast.editor.actor.audit("function.save", "<i>greet</i>", revision=3, agents=["a", "b"], secret=True)
    AuditEntry.objects.update(at=datetime(2024, 5, 17, 23, 59, 59, tzinfo=UTC))
    cast.admin.actor.audit("key.create", "Website")
    cast.stranger.actor.audit("agent.delete", "theirs")
    cast.owner.post("/platform/services/new/", {"name": "Initech"})
    return cast


def test_a_service_sees_its_own_entries_as_text(log):
    assert (
        subjects(log.admin) == subjects(log.admin, where="globex") == ["Website", "&lt;i&gt;greet&lt;/i&gt;"]
    )
    page = log.admin.page("/settings/audit/")
    assert "agents: a, b · revision: 3 · secret: yes" in page and "agent.delete" not in page
    assert '<option value="key.create">Created API key</option>' in page


def test_filters_narrow_the_log(log):
    for filters in (
        {"who": "EDITOR"},
        {"action": "function.save"},
        {"subject": "greet"},
        {"since": "2024-05-17", "until": "2024-05-17"},
    ):
        assert subjects(log.admin, **filters) == ["&lt;i&gt;greet&lt;/i&gt;"]
    assert subjects(log.admin, since="2024-05-18", until="9999-12-31") == ["Website"]
    assert subjects(log.admin, subject="%") == []
    assert len(subjects(log.admin, since="0001-01-01", before=10**30)) == 2


@pytest.mark.parametrize("filters", [{"since": "soon"}, {"before": "x"}, {"who": "\0"}])
def test_bad_filters_are_named(log, filters):
    assert "cannot be used" in log.admin.get("/s/acme/settings/audit/", filters).text


def test_the_platform_sees_everything(log):
    assert len(subjects(log.owner, "/platform/audit/")) == 4
    assert subjects(log.owner, "/platform/audit/", where="-") == ["initech"]
    assert subjects(log.owner, "/platform/audit/", where="globex") == ["theirs"]


def test_paging_keeps_the_filter_and_skips_nothing_while_entries_arrive(log):
    for number in range(60):
        log.admin.actor.audit("document.add", str(number))
    first = log.admin.page("/settings/audit/?action=document.add")
    log.admin.actor.audit("document.add", "later")
    older = html.unescape(re.search(r'href="([^"]*)">Older', first)[1])
    assert subjects(log.admin, f"/s/acme/settings/audit/{older}") == list("9876543210")
