"""Run by `airscript manage shell` on a database that is migrated as far as the first release.

It stores what that release would have, through the models as they were then.
"""

from django.contrib.auth.hashers import make_password
from django.db import connection
from django.db.migrations.loader import MigrationLoader

LAST_MIGRATION = ("functions_app", "0011_shared_texts")


def store(email, password):
    apps = MigrationLoader(connection).project_state(LAST_MIGRATION).apps

    def create(model, **fields):
        return apps.get_model("functions_app", model).objects.create(**fields)

    def revise(function, number, reply, based_on=None):
        definition = f'{{"name": "{function.name}", "description": "Old."}}'
        code = f'async def run(air):\n    air.reply_to_llm("{reply}")\n'
        texts = {"code": code, "definition": definition, "description": "Old."}
        function.head = create("Revision", function=function, number=number, based_on=based_on, **texts)
        function.based_on = based_on
        function.save()
        return function.head

    def draft(subject, start, reply):
        files = {"code": start.code.replace('("', f'("{reply} '), "definition": start.definition, "tests": ""}
        create("Draft", user=user, service=acme, subject=subject, files=files, base_revision=start.number)

    acme = create("Service", slug="acme", name="Acme")
    user = create("User", email=email, password=make_password(password), is_platform_admin=True)

    # A copy that was reset, and a global that has since been given the copy's number.
    original = create("Function", name="shared", key="shared")
    first = revise(original, 1, "global")
    copy = create("Function", service=acme, name="shared", key="shared", deleted_at=user.created_at)
    copied = revise(copy, 2, "copy", based_on=first)
    revise(original, 2, "newer global")
    draft("function/shared", copied, "draft of the")

    # A rename moved the draft to the new name, and left the old name in its text.
    renamed = create("Function", service=acme, name="Before", key="before")
    before = revise(renamed, 1, "own")
    renamed.name, renamed.key = "After", "after"
    revise(renamed, 2, "own")
    draft("function/after", before, "draft of my")
    draft("function/never_saved", before, "stray")

    agent = create("Agent", service=acme, slug="desk", name="Desk", revision=1)
    create(
        "Draft",
        user=user,
        service=acme,
        subject=f"yaml/{agent.pk}/",
        files={"text": "# mine\n"},
        base_revision=0,
    )
