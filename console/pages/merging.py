"""A form of several settings, which keeps what others saved while it was open."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, cast

from django import forms
from django.core import signing
from django.http import QueryDict
from django.utils.text import get_text_list

from console.pages.forms import refusals_on
from functions_app.actions.errors import Conflict
from functions_app.formats.service.folder import digest_of
from functions_app.formats.text import clean_text

SALT = "merging form"


class MergingForm(forms.Form):
    """Saves only what the user changed. It is a conflict only if someone else changed that same field.

    Its template must render `opened`.
    """

    # False if the fields make sense only together. Any change by someone else is then a conflict.
    separable = True

    # What the fields held when the page was opened: a digest of each text, and the ticked boxes of a list.
    opened = forms.CharField(widget=forms.HiddenInput, required=False)

    def merge(self, subject_id: int | None = None) -> None:
        """Brings the posted fields up to date with `initial`, which holds what is stored now.

        Call it once the form has all its fields.
        """
        self.subject_id = subject_id
        self.clashes: list[str] = []
        stored = {field.name: _summary(field, field.initial) for field in self.visible_fields()}
        self.initial["opened"] = self._signed(stored)
        opened = self._as_opened()
        if opened is None:
            return
        self.data = data = cast(QueryDict, self.data).copy()
        unsettled = {}
        for field in self.visible_fields():
            before = opened.get(field.name)
            mine = _summary(field, field.data)
            if isinstance(before, list):
                data.setlist(field.name, self._merged_ticks(before, mine=field.data, stored=field.initial))
            elif mine == before and self.separable:
                data[field.name] = _as_text(field, field.initial)
            elif stored[field.name] not in (before, mine):
                self.clashes.append(str(field.label))
                unsettled[field.name] = before
        # If the form comes back, it shows what was merged, and the user's next changes start from that.
        data["opened"] = self._signed(stored | unsettled)
        if not self.clashes:
            self._start_from_stored()

    def present_key(self, key: str) -> str:
        """Gives the key that a box of a list has now, for a form whose boxes can be renamed."""
        return key

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Shows a save's refusals on the form. After a conflict, saving again replaces the other change."""
        with refusals_on(self):
            try:
                yield
            except Conflict as conflict:
                self._start_from_stored()
                reason = str(conflict)
                if self.clashes:
                    reason = f"Someone else has changed {get_text_list([*self.clashes], 'and')} meanwhile."
                raise Conflict(f"{reason} Look at it in a new tab, or save again to replace it.") from None

    def require_no_conflict(self, stored: Mapping[str, object]) -> None:
        """Guards the save of something that has no revisions. Read `stored` anew, under the writer's lock."""
        if self.clashes or any(self.initial.get(name) != value for name, value in stored.items()):
            raise Conflict("Someone else has just changed this.")

    def _merged_ticks(self, before: list[str], *, mine: list[str], stored: list[str]) -> list[str]:
        """Applies the user's ticking and unticking to what is stored."""
        unticked = {self.present_key(key) for key in before if key not in mine}
        ticked = [self.present_key(key) for key in mine if key not in before]
        kept = [key for key in stored if key not in unticked]
        return list(dict.fromkeys(kept + ticked))

    def _signed(self, summaries: dict[str, Any]) -> str:
        return signing.dumps([self.subject_id, summaries], salt=SALT, compress=True)

    def _as_opened(self) -> dict[str, Any] | None:
        """Gives None unless this is a post from this very subject's page, not a deleted namesake's."""
        try:
            subject_id, opened = signing.loads(self.data.get("opened", ""), salt=SALT)
        except signing.BadSignature:
            return None
        if subject_id != self.subject_id:
            return None
        return dict(opened)

    def _start_from_stored(self) -> None:
        self.data = data = cast(QueryDict, self.data).copy()
        data["opened"] = self.initial["opened"]

    def clean(self) -> None:
        self.cleaned_data.pop("opened", None)


class AgentPartForm(MergingForm):
    """A form for a part of an agent. `save_agent` refuses a conflict, since it leaves `base_revision` old."""

    base_revision = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def _start_from_stored(self) -> None:
        super()._start_from_stored()
        cast(QueryDict, self.data)["base_revision"] = str(self.initial["base_revision"])


def _as_text(field: forms.BoundField, value: Any) -> str:
    # The form reports a value that it cannot read, such as a word in place of a number.
    with suppress(forms.ValidationError):
        value = field.field.to_python(value)
    return clean_text(str(value))


def _summary(field: forms.BoundField, value: Any) -> str | list[str]:
    if isinstance(field.field, forms.MultipleChoiceField):
        return list(value)
    return digest_of(ascii(_as_text(field, value)))
