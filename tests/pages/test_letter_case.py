"""Searches and filters ignore the case of every letter."""

from dataclasses import replace
from urllib.parse import quote

import pytest

from functions_app.actions.functions import save_function
from functions_app.actions.knowledge import add_document
from functions_app.models import AuditEntry
from tests.support.cast import add_user, make_pair


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("stored", "typed", "is_found"),
    [
        ("Le café", "CAFÉ", True),
        ("LE CAFÉ", "café", True),
        ("cafe\u0301", "CAFÉ", True),
        ("café", "CAFE\u0301", True),
        ("Москва", "мОСК", True),
        ("οδός", "ΟΔΌΣ", True),
        ("STRASSE", "straße", True),
        ("é (50%) [a.b]\\", "É (50%) [A.B]\\", True),
        ("café", "CAFÈ", False),
        ("café", ".É", False),
        ("café", "%É", False),
        ("café", "É" * 50_000, False),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_text_is_found_in_any_case_and_no_sign_is_special(stored, typed, is_found):
    AuditEntry.objects.create(actor="a", action="a", subject=stored, detail={})
    assert AuditEntry.objects.filter(subject__icontains=typed).exists() is is_found


def test_every_search_box_finds_cafe_in_capitals(cast):
    pair, typed = make_pair(), quote("CAFÉ")
    save_function(cast.admin.actor, pair=replace(pair, definition=pair.definition.replace("About", "A café")))
    add_document(cast.admin.actor, title="Our café", text="The café opens at nine.")
    add_user("info@café.example")
    assert "/functions/greet/" in cast.admin.page(f"/functions/?q={typed}")
    assert "opens at nine" in cast.admin.page(f"/knowledge/?q={typed}")
    assert "Our café" in cast.admin.page(f"/settings/audit/?subject={typed}")
    assert "info@café.example" in cast.owner.get(f"/platform/users/?q={typed}").text
