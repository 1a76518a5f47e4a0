"""The platform's switch for search by meaning."""

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import Body
from console.api.keys import KeyedRequest
from functions_app.actions.search_by_meaning import turn_off, turn_on
from functions_app.queries.search.meaning_state import State, status

router = Router(tags=["Search by meaning"])


class MeaningSwitch(Body):
    enabled: bool


class MeaningStatus(BaseModel):
    enabled: bool
    state: State
    model: str
    error: str | None = Field(description="Null unless the state is `failed`.")
    embedded: int = Field(description="How many of `passages` have a vector.")
    passages: int = Field(description="Those of all services. 0 until the model is loaded.")


@router.get("/search-by-meaning", response=MeaningStatus)
def get_search_by_meaning(request: KeyedRequest) -> MeaningStatus:
    """Whether search by meaning is on, and how far embedding has come."""
    return _status()


@router.put("/search-by-meaning", response=MeaningStatus)
def set_search_by_meaning(request: KeyedRequest, body: MeaningSwitch) -> MeaningStatus:
    """Turns it on or off, without waiting for the model. Turning it on after a failure tries again."""
    if body.enabled:
        turn_on(request.auth)
    else:
        turn_off(request.auth)
    return _status()


def _status() -> MeaningStatus:
    now = status()
    return MeaningStatus(
        enabled=now.state != "off",
        state=now.state,
        model=now.model,
        error=now.error or None,
        embedded=now.embedded,
        passages=now.passages,
    )
