"""What the Variables pages say of each variable, and which ways on they offer."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from django.utils.text import get_text_list

from console.links import link, sign_in_link, variables_link, yaml_link
from console.pages.variables.form import Fields, VariablesForm
from console.pages.variables.owners import where_it_is
from functions_app.actions.actors import Actor
from functions_app.airscript.credentials import may_hold_credential
from functions_app.models import Agent, Variable
from functions_app.queries.sign_in_marks import marked_among
from functions_app.queries.variable_copies import Copies
from functions_app.queries.variable_values import value_of
from functions_app.queries.variables import VariableState, inherited_by


@dataclass(frozen=True)
class Row:
    """One variable on the page. An address is empty if the actor may not go there."""

    actor: Actor
    agent: Agent | None
    state: VariableState
    fields: Fields
    # Who holds the value of this locked secret without a lock. Only admins are told.
    unlocked_copies: list[str]
    # A variable that has a value, and whose name differs from this one's in letter case alone.
    namesake: str
    # Whether it is missing, and its code says that the value comes from a sign-in.
    wants_sign_in: bool

    @property
    def variable(self) -> Variable:
        return self.state.variable

    @property
    def unreadable(self) -> bool:
        return value_of(self.state.effective).unreadable

    @property
    def looks_secret(self) -> bool:
        return may_hold_credential(self.variable.name, self.variable.value)

    @property
    def needs_a_lock_first(self) -> bool:
        return self.actor.scope is None and self.variable.is_secret and not self.variable.lock

    @property
    def may_remove(self) -> bool:
        if self.variable.lock and not self.actor.can_administer:
            return False
        return self.variable.pk is not None and self.state.unused and not self.state.awaited

    @property
    def readers(self) -> Iterator[tuple[str, str]]:
        """The name of each function that reads it, with the address of its editor."""
        for reader in self.state.readers:
            if reader.agent is None:
                yield reader.function, link(self.actor, "editor", reader.function)
            else:
                yield reader.function, yaml_link(self.actor, reader.agent.slug, reader.step)

    @property
    def source_url(self) -> str:
        """The address of the row that it inherits from."""
        if self.state.source == "service":
            return variables_link(self.actor, None)
        return ""

    @property
    def lock_url(self) -> str:
        """The address of its own row's lock. While it inherits, that is only one that is left there."""
        if not self.actor.can_administer or (self.state.inherits and not self.variable.lock):
            return ""
        # The platform's values cannot become secrets without a lock, so there this link does both.
        is_platform_value = self.state.source == "platform"
        if not (self.variable.is_secret or is_platform_value):
            return ""
        if self.agent is None:
            return f"{link(self.actor, 'lock_shared_variable')}?{urlencode({'name': self.variable.name})}"
        if self.variable.pk is None:
            return ""
        return link(self.actor, "lock_variable", self.agent.slug, self.variable.pk)

    @property
    def own_sign_in_url(self) -> str:
        if not self.actor.can_administer or not self.state.effective.is_secret:
            return ""
        return sign_in_link(self.actor.scope, self.agent, self.variable.name)

    @property
    def sign_in_url(self) -> str:
        """The address of the sign-in that counts, which may be the service's."""
        if not self.state.inherits:
            return self.own_sign_in_url
        if self.actor.can_administer and self.state.source == "service":
            return sign_in_link(self.actor.scope, None, self.variable.name)
        return ""

    @property
    def may_empty(self) -> bool:
        if self.variable.sign_in:
            return self.actor.can_administer
        return self.actor.can_edit

    @property
    def locked_elsewhere(self) -> str:
        """Names the owners of the empty rows of this name that have a lock."""
        owners = [where_it_is(row, beside=row.name) for row in self.state.locked_elsewhere]
        return get_text_list([*owners], "and")

    @property
    def share_url(self) -> str:
        if self.agent is None or not self.variable.has_value or not self.may_empty:
            return ""
        above = [*self.state.locked_elsewhere, self.state.inherited]
        would_replace_a_lock = any(row and row.source == "service" and row.lock for row in above)
        if would_replace_a_lock and not self.actor.can_administer:
            return ""
        return link(self.actor, "share_variable", self.agent.slug, self.variable.pk)

    @property
    def more(self) -> dict[str, str]:
        """The row's menu: each label with its address."""
        urls = {}
        if not self.variable.lock and not self.needs_a_lock_first:
            urls["Lock to hosts"] = self.lock_url
        if not self.state.inherits and not self.variable.sign_in:
            urls["Sign in with OAuth"] = self.own_sign_in_url
        urls["Share with all agents"] = self.share_url
        return {label: url for label, url in urls.items() if url}


def rows_of(form: VariablesForm, actor: Actor, agent: Agent | None) -> Iterator[Row]:
    copies = Copies(actor.scope)
    names_with_values = _names_with_values(form, actor, agent)
    missing = [state.variable.name for state in form.states if state.missing and state.effective.is_secret]
    marked = marked_among(actor.scope, missing)
    for state in form.states:
        name = state.variable.name
        unlocked = []
        if actor.can_administer and state.effective.lock and not state.inherits:
            unlocked = [where_it_is(copy, beside=name) for copy in copies.unlocked(state.variable)]
        namesake = ""
        if state.source is None:
            namesake = names_with_values.get(name.casefold(), "")
        yield Row(actor, agent, state, form.fields_of(state), unlocked, namesake, name in marked)


def _names_with_values(form: VariablesForm, actor: Actor, agent: Agent | None) -> dict[str, str]:
    """Gives the names that have a value there, by their form without letter case."""
    own = [state.variable.name for state in form.states if state.source]
    return {name.casefold(): name for name in [*inherited_by(actor.scope, agent), *own]}
