import pytest

from functions_app.integrations import ACTIONS
from tests.support.connected_desk import Desk, action_entry


@pytest.fixture
def desk(cast, served):
    return Desk(cast, served)


@pytest.fixture
def calendar(desk, calcom):
    """The desk with all five Cal.com actions."""
    desk.account = desk.connect(calcom)
    desk.declare(*(action_entry(id) for id in ACTIONS if id.startswith("calcom.")))
    calcom.requests.clear()
    return desk
