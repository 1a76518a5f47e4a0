"""The audit log's actions in words. An entry stores one as `kind.verb`, such as `key.create`."""

# The kinds that the screens call something else.
NOUNS = {
    "key": "API key",
    "bundle": "files",
    "two_factor": "two-factor",
    "single_sign_on": "single sign-on",
}
# By verb, or by the whole action where the verb's wording does not fit. {} stands for the kind.
WORDINGS = {
    "add": "Added {}",
    "add_key": "Added vault key",
    "add_to_trial": "Added to {}'s trial",
    "approve": "Approved",
    "ask": "Asked for approval",
    "bring_back": "Brought back {}",
    "change": "Changed {}",
    "clear": "Cleared {}",
    "connect": "Connected sign-in",
    "connection.disconnect": "Disconnected account",
    "connection.fail": "Connection was rejected",
    "copy": "Copied {}",
    "create": "Created {}",
    "deactivate": "Deactivated {}",
    "decline": "Declined",
    "delete": "Deleted {}",
    "demote": "Demoted platform admin",
    "disconnect": "Disconnected sign-in",
    "dismiss_update": "Dismissed {}'s update",
    "duplicate": "Duplicated {}",
    "edit": "Edited {}",
    "erase": "Erased a person",
    "expire": "Approval expired",
    "finish": "Approved run ended",
    "ignore_failed_tests": "Ignored {}'s failed tests",
    "import": "Imported {}",
    "join": "Joined",
    "link": "Linked {}",
    "load": "Installed bundled {}",
    "lock": "Locked {}",
    "new_codes": "Made recovery codes",
    "new_secret": "Made signing secret",
    "off": "Turned off {}",
    "on": "Turned on {}",
    "promote": "Made platform admin",
    "pull": "Pulled {}",
    "push": "Pushed {}",
    "reactivate": "Reactivated {}",
    "release": "Released {}",
    "remove": "Removed {}",
    "remove_sign_in": "Removed sign-in",
    "rename": "Renamed {}",
    "reset": "Reset {}",
    "reset_link": "Made reset link",
    "retention": "Set how long runs are kept",
    "revoke": "Revoked {}",
    "rotate": "Rotated vault key",
    "save": "Saved {}",
    "set": "Set {}",
    "set_role": "Changed role",
    "set_sign_in": "Set up sign-in",
    "share": "Shared {}",
    "sign_in": "Signed in",
    "store.delete": "Deleted stored values",
    "test": "Tested {}",
    "try": "Put {} on trial",
    "turn_off": "Turned off {}",
    "turn_on": "Turned on {}",
    "unlink": "Unlinked {}",
    "unlock": "Unlocked {}",
    "withdraw": "Withdrew {}'s trial",
}


def in_words(action: str) -> str:
    """Words an action, such as "Created API key". One that has no wording stays as it is stored."""
    kind, _, verb = action.partition(".")
    wording = WORDINGS.get(action) or WORDINGS.get(verb)
    if wording is None:
        return action
    return wording.format(NOUNS.get(kind, kind.replace("_", " ")))
