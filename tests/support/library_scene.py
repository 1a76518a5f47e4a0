"""A library, and a tested function that imports it."""

from dataclasses import replace

from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from tests.support.cast import make_pair

CRM = '''\
"""Talks to the CRM."""


def greeting(name):
    """Greets a customer."""
    return f"Hello, {name}."


async def find_customer(air, email):
    return {"email": email}
'''
# With these, the importer fails its test, has an error, and fails when it runs.
REWORDED = CRM.replace("Hello", "Hi")
RENAMED = CRM.replace("def greeting", "def welcome")
FAILING = CRM.replace('f"Hello, {name}."', "str(1 / len(name[9:]))")
TESTS = "- name: greets Ann\n  args: {}\n  expect:\n    reply: Hello, Ann.\n"


def importer(name="greet"):
    pair = make_pair(name, 'air.reply_to_llm(greeting("Ann"))')
    return replace(pair, code=f"from lib.crm import greeting\n\n{pair.code}", tests=TESTS)


def save_library(actor, code=CRM, name="lib.crm"):
    return save_function(actor, pair=Pair(name, code), ignore_failed_tests=True)


def set_scene(actor):
    """Gives the service lib.crm, greet, and the agent desk that calls it."""
    save_library(actor)
    save_function(actor, pair=importer())
    save_agent(actor, slug="desk", functions=["greet"])
