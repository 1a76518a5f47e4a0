"""The routes that erase a person, and that set how long runs are kept."""

from dataclasses import asdict

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import Body
from console.api.keys import KeyedRequest
from functions_app.actions.erasures import erase_person
from functions_app.actions.retention import Shortening, set_run_days, shortening_to
from functions_app.limits import limits

router = Router(tags=["Privacy"])


class NewErasure(Body):
    caller: str | None = Field(
        None, description="A whole caller. A phone number may be punctuated in any way."
    )
    text: str | None = Field(None, description="In place of `caller`: a name or an address, in any case.")
    dry_run: bool = Field(False, description="Only count.")


class MentioningTest(BaseModel):
    function: str
    test: str | None = Field(description="Its name. Null if only a comment in the file holds the text.")
    line: int | None


class Erased(BaseModel):
    dry_run: bool
    runs: int
    conversations: int
    stored_values: int
    approvals: int
    kept_results: int = Field(description="The results that were kept for idempotency keys.")
    chats: int = Field(description="The playground's.")
    saved_tests: list[MentioningTest] = Field(description="These are not changed. Edit them.")
    older_revisions: list[str] = Field(description="The functions whose history has such a test.")
    drafts: list[str] = Field(description="What has an unsaved draft that holds the text.")


class Retention(BaseModel):
    run_days: int | None = Field(description="The service's own setting. Null for the server's limit.")
    server_run_days: float


class NewRetention(Body):
    run_days: int | None = Field(description="From 1 up to the server's limit, or null for that limit.")
    dry_run: bool = Field(False, description="Only count what would expire.")


class ChangedRetention(Retention):
    dry_run: bool
    expired_runs: int
    expired_approvals: int


@router.post("/erasures", response=Erased)
def erase(request: KeyedRequest, body: NewErasure) -> Erased:
    """Removes for good what the service's calls have left of a caller, or all that holds a text."""
    erasure = erase_person(request.auth, caller=body.caller, text=body.text, dry_run=body.dry_run)
    return Erased.model_validate({"dry_run": body.dry_run, **erasure.counts, **asdict(erasure.mentions)})


@router.get("/retention", response=Retention)
def get_retention(request: KeyedRequest) -> Retention:
    """For how many days the service's runs are kept."""
    return Retention(run_days=request.auth.service.run_days, server_run_days=limits().run_days)


@router.put("/retention", response=ChangedRetention)
def set_retention(request: KeyedRequest, body: NewRetention) -> ChangedRetention:
    """Sets for how many days the service's runs are kept. Older ones are deleted for good."""
    if body.dry_run:
        shortening = shortening_to(request.auth, body.run_days)
    else:
        shortening = set_run_days(request.auth, body.run_days)
    expired = shortening or Shortening(runs=0, approvals=0)
    return ChangedRetention(
        run_days=body.run_days,
        server_run_days=limits().run_days,
        dry_run=body.dry_run,
        expired_runs=expired.runs,
        expired_approvals=expired.approvals,
    )
