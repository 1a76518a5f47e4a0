"""The time zone that an agent's bookings are read and shown in."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from functions_app.integrations.provider import Account, Settings
from functions_app.time_zones import zone_problem

# An agent has this one until an admin chooses another, so it says nothing about where the business is.
UNCHOSEN = "UTC"


def home_zone(account: Account) -> ZoneInfo:
    """Gives the agent's zone or, while that is still the default, the Cal.com account's."""
    if account.agent_zone != UNCHOSEN:
        return ZoneInfo(account.agent_zone)
    return ZoneInfo(_account_zone(account.settings) or UNCHOSEN)


def facts(settings: Settings) -> list[tuple[str, str]]:
    name = _account_zone(settings)
    if name is None:
        return []
    return [("Time zone", name)]


def warnings(settings: Settings, agent_zone: str) -> list[str]:
    name = _account_zone(settings)
    if name is None or _have_same_clocks(name, agent_zone):
        return []
    differ = f"This Cal.com account's time zone is {name}, but the agent's is {agent_zone}."
    if agent_zone == UNCHOSEN:
        return [
            f"{differ} Bookings are read and shown in {name}, while the model is told the time in UTC. "
            "Set the agent's time zone."
        ]
    return [f"{differ} Bookings are read and shown in {agent_zone}. Check that this is what callers expect."]


def _account_zone(settings: Settings) -> str | None:
    name: str | None = settings.get("time_zone")
    if not name or zone_problem(name):
        return None
    return name


def _have_same_clocks(one: str, other: str) -> bool:
    """Says whether two zones agree for the next year, as Asia/Calcutta and Asia/Kolkata do."""
    now = datetime.now(UTC)
    weeks = (now + timedelta(weeks=week) for week in range(53))
    return all(
        moment.astimezone(ZoneInfo(one)).utcoffset() == moment.astimezone(ZoneInfo(other)).utcoffset()
        for moment in weeks
    )
