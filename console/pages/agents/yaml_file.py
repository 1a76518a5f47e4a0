"""The functions.yaml that an editor's tab shows, and its drafts, also once the agent or step is gone."""

from dataclasses import dataclass, replace

from django.http import HttpRequest

from console.pages import workbench
from console.pages.functions.drafts import stray_yaml_drafts
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.drafts import YAML, discard_draft, keep_draft, yaml_subject
from functions_app.actions.errors import NotFound
from functions_app.formats.service.agent import with_yaml, yaml_path
from functions_app.formats.text import clean_text
from functions_app.models import Agent, Draft, YamlRevision
from functions_app.problems import Problem
from functions_app.queries.agents import agent_problems, spec_of, yaml_heads

FILE = "functions.yaml"


@dataclass(frozen=True)
class File:
    agent: Agent
    step: str
    head: YamlRevision | None

    @property
    def text(self) -> str:
        return self.head.text if self.head else ""

    @property
    def number(self) -> int:
        return self.head.number if self.head else 0

    @property
    def subject(self) -> str:
        return yaml_subject(self.agent.pk, self.step)

    def problems(self, text: str) -> list[Problem]:
        """Its own, and the errors that this text causes in the agent's other files."""
        own = yaml_path(self.agent.slug, self.step)
        found = agent_problems(with_yaml(spec_of(self.agent), self.step, text), self.agent)
        return [
            replace(each, file=FILE) if each.file == own else _from_elsewhere(each)
            for each in found
            if each.file == own or each.severity == "error"
        ]


def _from_elsewhere(problem: Problem) -> Problem:
    message = f"On line {problem.line} of {problem.file.split('/', 2)[2]}: {problem.message}"
    return Problem(FILE, 1, 1, "error", problem.code, message)


def get_file(actor: Actor, slug: str, step: str) -> File:
    agent = get_agent(actor, slug, step=step)
    return File(agent, step, yaml_heads(agent).get(step))


def find_file(actor: Actor, slug: str, step: str) -> File | None:
    try:
        return get_file(actor, slug, step)
    except NotFound:
        return None


def opened_file(request: HttpRequest, actor: Actor, slug: str, step: str) -> File | None:
    """Finds the file that the posting tab shows. A new agent under the same slug has another."""
    file = find_file(actor, slug, step)
    if file and workbench.posted_subject(request) in ("", file.subject):
        return file
    return None


def stray_draft_at(request: HttpRequest, actor: Actor, slug: str, step: str) -> Draft | None:
    """Finds text that was typed at this address for an agent or step that is gone."""
    strays = [each for each in stray_yaml_drafts(actor) if each.name == yaml_path(slug, step)]
    if strays and find_file(actor, slug, step):
        strays = [each for each in strays if each.token == workbench.asked_token(request)]
    return next(iter(strays), None)


def posted_text(request: HttpRequest) -> str:
    return clean_text(request.POST.get("text", ""))


def is_untouched(request: HttpRequest, file: File) -> bool:
    """Says whether the posted text is still exactly the revision that it started from."""
    number = workbench.posted_revision(request)
    base = file.agent.yaml_revisions.filter(step=file.step, number=number).first()
    return posted_text(request) == (base.text if base else "")


def keep_typed(request: HttpRequest, actor: Actor, file: File) -> str:
    text = posted_text(request)
    if text == file.text or is_untouched(request, file):
        discard_draft(actor, tab=workbench.posted_tab(request, file.subject))
    else:
        _keep(request, actor, file.subject, yaml_path(file.agent.slug, file.step))
    return text


def keep_stray(request: HttpRequest, actor: Actor, slug: str, step: str) -> Draft:
    return _keep(request, actor, stray_subject(request), yaml_path(slug[:64], step[:64]))


def stray_subject(request: HttpRequest) -> str:
    """Reads which file a tab shows, when its address no longer leads there."""
    subject = workbench.posted_subject(request)
    if not subject.startswith(YAML):
        raise NotFound("There is no such agent or step.")
    return subject


def _keep(request: HttpRequest, actor: Actor, subject: str, name: str) -> Draft:
    return keep_draft(
        actor,
        tab=workbench.posted_tab(request, subject),
        subject=subject,
        name=name,
        files={"text": posted_text(request)},
        base_revision=workbench.posted_revision(request),
    )
