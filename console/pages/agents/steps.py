"""An agent's steps: their order, and each one's prompt and functions."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages.agents.overview import PromptForm, agent_context, initial_of, saved_response
from console.pages.agents.prompt_field import step_field
from console.pages.agents.yaml_file import unsaved_files
from console.pages.forms import form_page, posted, refusals_on
from functions_app.actions import steps
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent, get_toolbox
from functions_app.actions.errors import Invalid
from functions_app.models import Agent, Role
from functions_app.queries.agents import functions_proceeding_to, spec_of
from functions_app.queries.dead_ends import dead_ends_of


class StepForm(PromptForm):
    prompt_help = "Added to the agent's own prompt while a conversation is in this step."

    step = forms.CharField(
        label="Name",
        max_length=64,
        help_text="Lower-case letters, digits, - and _, such as collect. Functions move to it by this name.",
        widget=forms.TextInput({"class": "code", "autofocus": True, "spellcheck": "false"}),
    )

    def __init__(self, request: HttpRequest, actor: Actor, agent: Agent, step: str = "") -> None:
        """Makes the form for changing `step`, or without one for adding a step."""
        if step:
            prompt = agent.steps.get(slug=step).prompt
            super().__init__(request, actor, {**initial_of(agent, step), "prompt": prompt})
            del self.fields["step"]
            self.merge(agent.pk)
        else:
            super().__init__(request, actor, {})
            del self.fields["base_revision"]
        # Every step has the agent's own functions already.
        for key in initial_of(agent)["functions"]:
            self.available.pop(key, None)


def step_list(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    toolbox = get_toolbox(actor, slug)
    agent = get_agent(actor, slug)
    dead_ends = dead_ends_of(agent, toolbox.spec)
    rows = [(step, toolbox.functions[step.slug], dead_ends.get(step.slug)) for step in toolbox.spec.steps]
    # The steps that some function's code moves to, and that the agent does not have.
    targets = functions_proceeding_to(agent)
    lost = [(step, targets[step]) for step in sorted(targets) if step not in toolbox.steps]
    context = {"rows": rows, "lost": lost, "unsaved": unsaved_files(actor, agent), **agent_context(agent)}
    return render(request, "agents/steps.html", context)


def new(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    actor.require(Role.EDITOR)
    agent = get_agent(actor, slug)
    form = StepForm(request, actor, agent)
    if form.is_valid():
        with refusals_on(form):
            steps.add_step(actor, slug=slug, **form.cleaned_data)
            return saved_response(request, actor, agent, form, then="steps")
    context = {"form": form, **agent_context(agent), **step_field(actor, form, agent)}
    return render(request, "agents/step.html", context)


def edit(request: HttpRequest, actor: Actor, slug: str, step: str) -> HttpResponse:
    agent = get_agent(actor, slug, step=step)
    form = StepForm(request, actor, agent, step)
    if form.is_valid():
        with form.saving():
            steps.change_step(actor, slug=slug, step=step, **form.cleaned_data)
            return saved_response(request, actor, agent, form, then="steps")
    context = {"form": form, "step": step, **agent_context(agent), **step_field(actor, form, agent, step)}
    context["dead_end"] = dead_ends_of(agent, spec_of(agent)).get(step)
    return render(request, "agents/step.html", context)


@require_POST
def move(request: HttpRequest, actor: Actor, slug: str, step: str) -> HttpResponse:
    by = -1 if request.POST.get("way") == "up" else 1
    try:
        steps.move_step(actor, slug=slug, step=step, by=by)
    except Invalid as refusal:
        messages.error(request, f"Not moved. {_first_reason(refusal)}")
    return redirect(link(actor, "steps", slug))


def _first_reason(refusal: Invalid) -> str:
    for problem in refusal.problems:
        if problem.severity == "error":
            return f"{problem.file}: {problem.message}"
    return str(refusal)


def delete(request: HttpRequest, actor: Actor, slug: str, step: str) -> HttpResponse:
    actor.require(Role.EDITOR)
    agent = get_agent(actor, slug, step=step)
    form = forms.Form(posted(request))
    back = link(actor, "steps", slug)
    if form.is_valid():
        with refusals_on(form):
            steps.delete_step(actor, slug=slug, step=step)
            messages.success(request, f"Deleted the step {step}.")
            return redirect(back)
    intro = "Its prompt and functions.yaml go with it. Conversations in it go back to the first step."
    if movers := functions_proceeding_to(agent).get(step):
        intro += f" The code of {', '.join(movers)} moves to it by name, and will fail there."
    return form_page(
        request,
        form,
        title=f"Delete the step “{step}”?",
        intro=intro,
        submit="Delete",
        danger=True,
        cancel=back,
    )


routes = [
    path("<slug:slug>/steps/", step_list, name="steps"),
    path("<slug:slug>/steps/-/new/", new, name="new_step"),
    path("<slug:slug>/steps/<slug:step>/", edit, name="step"),
    path("<slug:slug>/steps/<slug:step>/move/", move, name="move_step"),
    path("<slug:slug>/steps/<slug:step>/delete/", delete, name="delete_step"),
]
