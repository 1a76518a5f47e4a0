"""The prompts that count in a service or on the platform, and the instructions that they make."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from functions_app.formats.function.kinds import PROMPT
from functions_app.formats.prompts.checks import check_includes
from functions_app.formats.prompts.expansions import Expansions
from functions_app.formats.prompts.includes import OPENING, Prompts
from functions_app.formats.prompts.names import tidy_name
from functions_app.formats.service.agent import AgentSpec
from functions_app.models import Function, Service
from functions_app.problems import Problem
from functions_app.queries.catalogue import find_function, of_kind, resolve


def prompts_of(scope: Service | None) -> Prompts:
    """Gives the text of each winning prompt. The platform's are the released ones."""
    return Prompts(texts_of(resolve(scope, kind=PROMPT).values()))


def texts_of(prompts: Iterable[Function]) -> dict[str, str]:
    return {prompt.bare_name: prompt.current.code for prompt in prompts}


def expansions_for(service: Service, spec: AgentSpec) -> Expansions:
    """Expands the prompts of an agent and its steps. If they include none, it costs no query."""
    texts = [spec.prompt, *(step.prompt for step in spec.steps)]
    if not any(OPENING in text for text in texts):
        return Expansions(Prompts({}), ())
    return Expansions(prompts_of(service), texts)


def include_problems(service: Service, text: str, *, file: str) -> list[Problem]:
    """Checks the includes of an agent's or a step's prompt."""
    if "{{" not in text:
        return []
    return check_includes(text, prompts_of(service), file=file)


def stored_name(scope: Service | None, typed: str) -> str:
    """Gives the full name that a typed one means: that of the prompt which has it, in its letter case."""
    name = PROMPT.qualified(tidy_name(typed))
    if PROMPT.name_problem(name):
        return name
    prompt = find_function(scope, name)
    if prompt is None:
        return name
    return prompt.name


def with_prompt_use(services: QuerySet[Service]) -> QuerySet[Service]:
    """Adds `has_prompts` to each service, in the same query.

    Deleted prompts count, since the Prompts screen is the way back to them and to their drafts.
    """
    is_tried_here = Q(trial__tried_in=OuterRef("pk"))
    its_globals = Q(service=None) & (Q(head__is_released=True) | is_tried_here)
    prompts = Function.objects.filter(Q(service=OuterRef("pk")) | its_globals, of_kind(PROMPT))
    return services.annotate(has_prompts=Exists(prompts))
