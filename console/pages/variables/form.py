"""The form that holds all of an agent's, a service's or the platform's variables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import NamedTuple

from django import forms
from django.http import HttpRequest

from console.pages.forms import ValueField, ValueInput, posted
from console.pages.variables.owners import value_digest
from functions_app.actions.variables import VariableChange
from functions_app.models import Variable
from functions_app.queries.variables import VariableState
from vault.masking import MASK

# A row's hidden field starts with how the page showed it, and ends with the digest of the value shown.
PLAIN, SECRET = "0", "1"
# Between the two, for a row that had no value from anywhere.
EMPTY = "-"


class FieldNames(NamedTuple):
    """The names of one variable's fields in the form."""

    value: str
    secret: str
    seen: str


def _names_for(key: int | str) -> FieldNames:
    return FieldNames(f"value_{key}", f"secret_{key}", f"seen_{key}")


def _name_key(variable: Variable) -> str:
    return "n" + sha256(variable.name.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Fields:
    value: forms.BoundField
    secret: forms.BoundField
    seen: forms.BoundField


class VariablesForm(forms.Form):
    """It changes only what was changed on the page, so a stale page cannot undo a colleague's work."""

    new_values_for = forms.ChoiceField(
        required=False,
        initial="agent",
        choices=[("agent", "This agent"), ("service", "All agents")],
        widget=forms.RadioSelect,
    )

    def __init__(self, request: HttpRequest, states: Sequence[VariableState]) -> None:
        super().__init__(posted(request))
        self.states = states
        self._names = {state.variable.name: self._field_names(state.variable) for state in states}
        for state in states:
            self._add_fields(state)
        if self.is_bound:
            self._fill_in_new_rows()

    def _field_names(self, variable: Variable) -> FieldNames:
        """Names an agent's row by its id, so that no value reaches another agent of the same slug.

        Any other row may not have been stored when the page was opened, and goes by its name.
        """
        by_name = _names_for(_name_key(variable))
        if variable.agent_id and variable.pk and by_name.seen not in self.data:
            return _names_for(variable.pk)
        return by_name

    def _add_fields(self, state: VariableState) -> None:
        variable = state.variable
        names = self._names[variable.name]
        is_locked = variable.lock is not None
        is_secret = is_locked or state.effective.is_secret or state.would_get_a_lock
        placeholder = MASK if variable.secret_id else ""
        widget = ValueInput(secret=is_secret or names.secret in self.data, placeholder=placeholder)
        self.fields[names.value] = ValueField(required=False, initial=variable.value, widget=widget)
        self.fields[names.secret] = forms.BooleanField(required=False, initial=is_secret, disabled=is_locked)
        self.fields[names.seen] = forms.CharField(
            required=False, initial=_seen_text(state, secret=is_secret), widget=forms.HiddenInput
        )

    def _fill_in_new_rows(self) -> None:
        """Takes the fields that the page did not have as untouched, so that they work if it comes back."""
        data = self.data.copy()  # type: ignore[attr-defined]
        for names in self._names.values():
            if names.seen not in data:
                data.update({name: self.fields[name].initial for name in names})
            elif names.value not in data:
                data[names.value] = self.fields[names.value].initial
        self.data = data

    def clean(self) -> None:
        """Refuses what was typed for a variable that is gone, which would be dropped in silence."""
        gone = [name for name in self.data if name.startswith("seen_") and name not in self.fields]
        for name in gone:
            names = _names_for(name.removeprefix("seen_"))
            if names.value in self.data and _is_edited(self.data[names.value], self.data[names.seen]):
                raise forms.ValidationError(
                    "Nothing was saved: a variable that you changed was shared or removed meanwhile, "
                    "or its agent was deleted. These are the variables as they are now."
                )

    def fields_of(self, state: VariableState) -> Fields:
        names = self._names[state.variable.name]
        return Fields(self[names.value], self[names.secret], self[names.seen])

    def changes(self, *, clear: str) -> Iterator[VariableChange]:
        """Gives a change for each row that has one. `clear` names the variable that is to be emptied."""
        for state in self.states:
            change = self._typed_change(state)
            if change.name == clear:
                change = replace(change, value="")
            if change != VariableChange(change.name):
                yield change

    def is_for_all_agents(self, change: VariableChange) -> bool:
        """Says whether this is a first value, which the user chose to give to the whole service."""
        was_empty = EMPTY in self.cleaned_data[self._names[change.name].seen]
        return was_empty and bool(change.value) and self.cleaned_data["new_values_for"] == "service"

    def _typed_change(self, state: VariableState) -> VariableChange:
        """Gives what the user changed in one row, with None for what they left as the page showed it."""
        name = state.variable.name
        names = self._names[name]
        value = self.cleaned_data[names.value]
        is_ticked = self.cleaned_data[names.secret]
        seen = self.cleaned_data[names.seen]
        if not seen:
            return VariableChange(name)
        new_value = value if _is_edited(value, seen) else None
        if new_value and (is_ticked or not state.variable.has_value):
            # What was typed as a secret stays one, even if a colleague has made the variable plain.
            return VariableChange(name, new_value, secret=is_ticked or self._became_secret(state, seen))
        if is_ticked != seen.startswith(SECRET) and not state.inherits:
            return VariableChange(name, new_value, secret=is_ticked)
        return VariableChange(name, new_value)

    def _became_secret(self, state: VariableState, seen: str) -> bool:
        """Says whether a colleague made the variable a secret after the page showed it as plain."""
        return (state.effective.is_secret or state.would_get_a_lock) and seen.startswith(PLAIN)


def _seen_text(state: VariableState, *, secret: bool) -> str:
    kind = SECRET if secret else PLAIN
    if state.source is None:
        kind += EMPTY
    return kind + value_digest(state.variable.value)


def _is_edited(value: str, seen: str) -> bool:
    return not seen.endswith(value_digest(value))
