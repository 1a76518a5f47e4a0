"""The functions.yaml that an editor's tab shows, and its drafts, also once the agent or step is gone."""

from dataclasses import dataclass, replace

from django.http import HttpRequest

from console.pages import workbench
from console.pages.functions.drafts import stray_yaml_drafts
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.drafts import YAML, discard_draft, drafts_of, keep_draft, yaml_subject
from functions_app.actions.errors import NotFound
from functions_app.formats.service.agent import AgentSpec, with_yaml, yaml_path
from functions_app.formats.service.dead_ends import dead_end_problem
from functions_app.formats.text import clean_text
from functions_app.models import Agent, Draft, YamlRevision
from functions_app.problems import Problem
from functions_app.queries.agents import agent_problems, spec_of, yaml_heads
from functions_app.queries.dead_ends import dead_ends_of

FILE = "functions.yaml"


@dataclass(frozen=True)
class File:
    """The functions.yaml of an agent or of one of its steps."""

    agent: Agent
    # Blank for the agent's own file.
    step: str
    # None until it is first saved.
    head: YamlRevision | None

    @property
    def text(self) -> str:
        return self.head.text if self.head else ""

    @property
    def number(self) -> int:
        return self.head.number if self.head else 0

    @property
    def subject(self) -> str:
        """The name under which its drafts are kept."""
        return yaml_subject(self.agent.pk, self.step)

    def problems(self, text: str) -> list[Problem]:
        """Gives the problems of this text, and the errors that it causes in the agent's other files."""
        own_path = yaml_path(self.agent.slug, self.step)
        spec = with_yaml(spec_of(self.agent), self.step, text)
        problems = []
        for problem in agent_problems(spec, self.agent):
            if problem.file == own_path:
                problems.append(replace(problem, file=FILE))
            elif problem.severity == "error":
                problems.append(_from_elsewhere(problem))
        return self._dead_end_problems(spec) + problems

    def _dead_end_problems(self, spec: AgentSpec) -> list[Problem]:
        if not self.step:
            return []
        reason = dead_ends_of(self.agent, spec).get(self.step)
        if reason is None:
            return []
        return [dead_end_problem(FILE, reason)]


def _from_elsewhere(problem: Problem) -> Problem:
    """Shows another file's problem on this file's first line."""
    # The path starts with agents/SLUG/.
    _, _, path_in_agent = problem.file.split("/", 2)
    message = f"On line {problem.line} of {path_in_agent}: {problem.message}"
    return Problem(FILE, 1, 1, "error", problem.code, message)


def get_file(actor: Actor, slug: str, step: str) -> File:
    agent = get_agent(actor, slug, step=step)
    return File(agent, step, yaml_heads(agent).get(step))


def find_file(actor: Actor, slug: str, step: str) -> File | None:
    try:
        return get_file(actor, slug, step)
    except NotFound:
        return None


def unsaved_files(actor: Actor, agent: Agent) -> set[str]:
    """Names the steps whose functions.yaml the actor has a draft of. The agent's own file is under ""."""
    start = yaml_subject(agent.pk, "")
    drafts = list(drafts_of(actor).filter(subject__startswith=start))
    if not drafts:
        return set()
    saved = {step: head.text for step, head in yaml_heads(agent).items()}
    typed = [(draft.subject.removeprefix(start), draft.files["text"]) for draft in drafts]
    return {step for step, text in typed if text != saved.get(step, "")}


def opened_file(request: HttpRequest, actor: Actor, slug: str, step: str) -> File | None:
    """Finds the file that the posting tab shows. A new agent under the same slug has another."""
    file = find_file(actor, slug, step)
    if file and workbench.posted_subject(request) in ("", file.subject):
        return file
    return None


def stray_draft_at(request: HttpRequest, actor: Actor, slug: str, step: str) -> Draft | None:
    """Finds text that was typed at this address for an agent or step that is gone."""
    strays = [draft for draft in stray_yaml_drafts(actor) if draft.name == yaml_path(slug, step)]
    if strays and find_file(actor, slug, step):
        # The address has a file again, so only a draft that the link asks for takes its place.
        strays = [draft for draft in strays if draft.token == workbench.asked_token(request)]
    return next(iter(strays), None)


def posted_text(request: HttpRequest) -> str:
    return clean_text(request.POST.get("text", ""))


def is_untouched(request: HttpRequest, file: File) -> bool:
    """Says whether the posted text is still exactly the revision that it started from."""
    number = workbench.posted_revision(request)
    base = file.agent.yaml_revisions.filter(step=file.step, number=number).first()
    base_text = base.text if base else ""
    return posted_text(request) == base_text


def keep_typed(request: HttpRequest, actor: Actor, file: File) -> str:
    """Keeps the posted text as its tab's draft, or drops the draft if nothing was changed. Gives the text."""
    text = posted_text(request)
    if text == file.text or is_untouched(request, file):
        discard_draft(actor, tab=workbench.posted_tab(request, file.subject))
    else:
        _keep(request, actor, file.subject, yaml_path(file.agent.slug, file.step))
    return text


def keep_stray(request: HttpRequest, actor: Actor, slug: str, step: str) -> Draft:
    """Keeps the posted text as a draft, although its agent or step is gone."""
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
