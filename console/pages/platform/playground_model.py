"""Platform: the model that answers in every agent's playground."""

import json

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link
from console.pages.erasing import Held, asking_before_erasing, held_secret
from console.pages.forms import SecretInput, form_page, posted
from console.pages.merging import MergingForm
from functions_app.actions.actors import Actor
from functions_app.actions.playground import remove_model, set_model
from functions_app.models import PlaygroundModel


class ModelForm(MergingForm):
    # Merged, a key that was typed for one server could be sent to the one that a colleague has set.
    separable = False

    base_url = forms.CharField(
        label="URL",
        help_text="The base URL of an OpenAI-compatible API. It usually ends in /v1.",
        widget=forms.TextInput({"placeholder": "https://api.example.com/v1", "inputmode": "url"}),
    )
    model = forms.CharField(
        max_length=200, help_text="Its name on that server. It must be able to call tools."
    )
    key = forms.CharField(
        required=False,
        help_text="Goes into the vault and is never shown again. Leave it blank if the server needs none.",
        widget=SecretInput(),
    )
    remove_key = forms.BooleanField(label="Remove the stored key", required=False)
    extra_fields = forms.CharField(
        label="Extra request fields",
        required=False,
        strip=False,
        help_text=(
            'A JSON object that is added to every request. GPT-5.6 needs {"reasoning_effort": "none"} '
            "to call tools. It is stored as plain text, so put no key here."
        ),
        widget=forms.Textarea({"rows": 4, "class": "code", "spellcheck": "false"}),
    )

    def __init__(self, request: HttpRequest, setting: PlaygroundModel | None) -> None:
        super().__init__(posted(request), initial=_saved(setting))
        if setting and setting.secret_id:
            key = self.fields["key"]
            key.widget.attrs["placeholder"] = "••••••••"
            key.help_text = "A key is stored. Leave this blank to keep it. A new URL needs the key again."
        else:
            del self.fields["remove_key"]
        self.merge()

    def save(self, actor: Actor) -> bool:
        """Sets the model, and says whether a stored key was dropped."""
        self.require_no_conflict(_saved(PlaygroundModel.objects.first()))
        return set_model(actor, **self.cleaned_data)


def _saved(setting: PlaygroundModel | None) -> dict[str, str]:
    if setting is None:
        return {"base_url": "", "model": ""}
    saved = {"base_url": setting.base_url, "model": setting.model}
    if setting.extra_fields:
        saved["extra_fields"] = json.dumps(setting.extra_fields, indent=2, ensure_ascii=False)
    return saved


def model(request: HttpRequest, actor: Actor) -> HttpResponse:
    setting = PlaygroundModel.objects.first()
    form = ModelForm(request, setting)
    if form.is_valid():
        with form.saving():
            with asking_before_erasing(request, actor, _held_key):
                key_was_removed = form.save(actor)
            done = "Saved the model."
            if key_was_removed:
                done += " Its stored key was removed."
            messages.success(request, done)
            return redirect(link(actor, "model"))
    return render(request, "platform/model.html", {"form": form, "setting": setting})


def _held_key() -> dict[str, Held]:
    setting = PlaygroundModel.objects.select_related("secret").first()
    if setting is None or setting.secret is None:
        return {}
    return {"key": held_secret(f"the stored key for {setting.base_url}", setting.secret)}


def remove(request: HttpRequest, actor: Actor) -> HttpResponse:
    if request.method == "POST":
        remove_model(actor)
        messages.success(request, "Removed the model.")
        return redirect(link(actor, "model"))
    return form_page(
        request,
        None,
        title="Remove the playground's model?",
        intro="Its key is deleted for good. Chats stay, and can go on with calls chosen by hand.",
        submit="Remove",
        danger=True,
        cancel=link(actor, "model"),
    )


routes = [path("model/", model, name="model"), path("model/remove/", remove, name="remove_model")]
