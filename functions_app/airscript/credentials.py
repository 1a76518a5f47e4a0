"""Tells which variable names, and which values, are probably secrets."""

import re

_SECRET_WORD = re.compile("token|key|password|passwd|pwd|passphrase|secret|credential")
# Words that hold a secret word by chance.
_INNOCENT_WORD = re.compile(
    "keyword|keyboard|keynote|keypad|keystone|keystroke|monkey|donkey|turkey|hockey|jockey|whiskey"
    "|secretary|secretaries|secretaria[lt]|tokeni[sz]er"
)
# Webhook URLs, passwords in URLs, private keys, Authorization values, and well-known providers' keys.
_CREDENTIAL = re.compile(
    r"""
      hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{16}
    | discord(?:app)?\.com/api/webhooks/\d{5,30}/[\w-]{16}
    | \.webhook\.office\.com/webhook\w{0,4}/[\w-]{16}
    | ://[^\s/:@]{0,200}:[^\s/@{}]{1,200}@\w
    | [?&](?i:api_?key|access_token|token|secret|password)=[\w%.~-]{12}
    | -----BEGIN\ [A-Z ]{0,20}PRIVATE\ KEY-----
    | (?<![\w-]) (?:
          (?i:bearer|basic|token)\ (?=[\w.~+/=-]{0,200}[\d=])[\w.~+/=-]{16}
        | sk-(?=[\w-]{0,200}\d)[\w-]{20}
        | (?:[sr]k_(?:live|test)|cal_live|whsec|gh[pousr]|github_pat|shpat|hf|npm)_[A-Za-z0-9]{16}
        | (?:xox[abeprs]|xapp|glpat)-[\w-]{16}
        | (?:AKIA|ASIA)[A-Z0-9]{16}\b
        | AIza[\w-]{35}
        | SG\.[\w-]{16,40}\.[\w-]{16}
        | eyJ[\w-]{8,500}\.eyJ[\w-]{8}
      )
    """,
    re.VERBOSE | re.ASCII,
)


def is_secret_name(name: str) -> bool:
    without_innocent_words = _INNOCENT_WORD.sub(" ", name.casefold())
    return _SECRET_WORD.search(without_innocent_words) is not None


def looks_like_credential(value: str) -> bool:
    return _CREDENTIAL.search(value) is not None
