"""Releasing and withdrawing the trial of a global, of any kind. A PUT with `trial` starts one."""

from collections.abc import Callable
from typing import Annotated

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import BaseRevision, Body
from console.api.keys import KeyedRequest
from functions_app.actions.trials import release_trial, withdraw_trial
from functions_app.models import Function

router = Router(tags=["Trials"])

TrialSlugs = Annotated[
    list[str] | None,
    Field(description="Under /platform: the slugs of the services that are to try it. Omitted, all get it."),
]


class TrialEnding(Body):
    base_revision: BaseRevision = None
    ignore_failed_tests: bool | None = Field(
        None, description="Goes on although a test fails. It is audited."
    )


_NO_BODY = TrialEnding(base_revision=None, ignore_failed_tests=None)


def add_trial_routes(
    plural: str,
    response: type[BaseModel],
    *,
    full_name: Callable[[str], str],
    present: Callable[[KeyedRequest, Function], BaseModel],
) -> None:
    """Adds both routes for one kind. They take a name, and answer, as that kind's GET does."""

    def add(verb: str, action: Callable[..., Function], description: str) -> None:
        def end_trial(request: KeyedRequest, name: str, body: TrialEnding = _NO_BODY) -> BaseModel:
            function = action(
                request.auth,
                name=full_name(name),
                revision=body.base_revision,
                ignore_failed_tests=bool(body.ignore_failed_tests),
            )
            return present(request, function)

        end_trial.__name__ = f"{verb}_trial_of_{plural}"
        router.post(f"/{plural}/{{name}}/{verb}", response=response, description=description)(end_trial)

    add("release", release_trial, "Makes the trial the revision that all services run.")
    add("withdraw", withdraw_trial, "Takes the trial from its services. A global never released is deleted.")
