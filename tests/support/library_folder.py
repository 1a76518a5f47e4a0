"""A service's folder in which the function greet imports lib.crm, which imports lib.words."""

from dataclasses import replace

from functions_app.models import Function
from tests.support.cast import make_pair

WORDS = "lib/words.py"
HI = "HI = 'Hi'\n"
BYE = "HI = 'Bye'\n"
CRM = "from lib import words\n\n\ndef greeting():\n    return words.HI\n"


def greeter(name="greet"):
    pair = make_pair(name, "air.reply_to_llm(greeting())")
    code = f"from lib.crm import greeting\n{pair.code}"
    return replace(pair, code=code, tests="- {name: says hi, expect: {reply: Hi}}\n")


def files_of(pair):
    return {f"functions/{file}": text for file, text in pair.files.items()}


FILES = {**files_of(greeter()), "lib/crm.py": CRM, WORDS: HI}


def own_libraries():
    own = Function.objects.filter(service__isnull=False, deleted_at=None, name__startswith="lib.")
    return sorted(own.values_list("name", flat=True))
