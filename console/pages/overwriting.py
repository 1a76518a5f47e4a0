"""Keeping a form of several settings from undoing what a colleague saved while it was open."""

from collections.abc import Mapping
from hashlib import sha256

from django import forms
from django.http import QueryDict

from functions_app.actions.errors import Conflict

Values = Mapping[str, object]


class SettingsForm(forms.Form):
    """A form that remembers the saved values that it was opened with. Its template must render `seen`."""

    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, saved: Values) -> None:
        super().__init__(data, initial={**saved, "seen": _version(saved)})

    def require_unchanged(self, saved: Values) -> None:
        """Refuses the form if `saved` is not what it was opened with. Sent once more, it goes through.

        Read `saved` under the writer's lock. It must hold no secret, since the refusal shows it.
        """
        version = _version(saved)
        if self.cleaned_data["seen"] in ("", version):
            return
        self.data = {**dict(self.data.items()), "seen": version}
        now = "; ".join(f"{self[name].label}: {_on_one_line(value)}" for name, value in saved.items())
        raise Conflict(
            f"These settings were changed after you opened the page. They are now: {now}. "
            "Save again to replace them with yours."
        )


def _version(saved: Values) -> str:
    return sha256(ascii(saved).encode()).hexdigest()[:16]


def _on_one_line(value: object) -> str:
    return " ".join(str(value).split()) or "none"
