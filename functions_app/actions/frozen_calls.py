"""What a function had when it asked for approval, kept until it runs again.

A part that the run log would not show whole may hold a secret, so it waits in the vault and not in `frozen`.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from django.db import transaction
from django.db.models import QuerySet

from functions_app.actions.digests import digest
from functions_app.json_types import JsonObject
from functions_app.models import Approval
from functions_app.queries.toolbox import Toolbox
from functions_app.runtime.values import CallInput, CallResult, Conversation, Question
from vault.models import Secret
from vault.store import VaultError, reveal, store


def freeze(approval: Approval, question: Question, call_input: CallInput, result: CallResult) -> None:
    """Gives an unsaved approval what the function had, and the digests of the texts that it may get past."""
    parts = {"arguments": question.arguments}
    # A call notes these at its start if its code can read them at all, also below the question.
    if "saved" in result.inputs:
        parts["saved"] = dict(call_input.conversation.variables)
    if "history" in result.inputs:
        parts["history"] = list(call_input.history)
    logged = {**result.inputs, "arguments": result.arguments}
    approval.for_the_vault = {name: part for name, part in parts.items() if part != logged[name]}
    approval.frozen = {
        **{name: part for name, part in parts.items() if name not in approval.for_the_vault},
        "step": call_input.conversation.step,
        "approved": [digest(text) for text in (*question.passed, question.text)],
        "uses_the_vault": bool(approval.for_the_vault),
    }


def seal(approval: Approval) -> None:
    """Puts a new approval's hidden parts into the vault. Raises VaultError if that has no key."""
    if approval.for_the_vault:
        store(approval.vault_owner, json.dumps(approval.for_the_vault))


def thaw(approval: Approval, toolbox: Toolbox) -> CallInput:
    """Gives what the function had, with the agent's variables as they are now. Raises VaultError."""
    frozen = approval.frozen | _unsealed(approval)
    conversation = Conversation(
        approval.conversation or None, approval.caller or None, frozen["step"], frozen.get("saved", {})
    )
    call_input = toolbox.call_input(frozen["arguments"], conversation, frozen.get("history", ()))
    # No client waits for this run, so none could transfer the caller.
    call_input = replace(call_input, transfer_to=None)
    # The approved text may quote a 3.0 that the function got, and a 3 would make it ask again.
    return replace(call_input, keeps_floats=True)


def once_each(approved: Sequence[str]) -> Callable[[str], bool]:
    """Gives the `Effects.is_approved` that lets a call once past each text whose digest is listed."""
    unused = list(approved)

    def is_approved(text: str) -> bool:
        if digest(text) not in unused:
            return False
        unused.remove(digest(text))
        return True

    return is_approved


def discard_sealed(approvals: Iterable[Approval]) -> None:
    Secret.objects.filter(owner__in=[approval.vault_owner for approval in approvals]).delete()


def delete_approvals(approvals: QuerySet[Approval]) -> None:
    """Deletes approvals that may still wait, with what they have in the vault."""
    with transaction.atomic():
        found = list(approvals.only("agent", "approval_id"))
        approvals.delete()
        discard_sealed(found)


def _unsealed(approval: Approval) -> JsonObject:
    if not approval.frozen["uses_the_vault"]:
        return {}
    secret = Secret.objects.filter(owner=approval.vault_owner).first()
    if secret is None:
        raise VaultError("The vault no longer has this value.")
    parts: JsonObject = json.loads(reveal(approval.vault_owner, secret))
    return parts
