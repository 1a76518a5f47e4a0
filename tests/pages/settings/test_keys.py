import re

from functions_app.models import ApiKey


def test_a_key_is_shown_once_and_stops_when_it_is_revoked(cast, served):
    key = re.search(
        r"air_\w{48}", cast.admin.send("/settings/keys/new/", name="<Site>", scope="manage").text
    )[0]
    page = cast.admin.page("/settings/keys/")
    assert "&lt;Site&gt;" in page and key not in page and key not in str(list(ApiKey.objects.values()))
    assert served.api("GET", "/functions", key=key).status_code == 200
    cast.admin.send(f"/settings/keys/{ApiKey.objects.get(name='<Site>').pk}/revoke/")
    assert served.api("GET", "/functions", key=key).status_code == 401
