"""Keeps one test's sign-ins from counting against the next."""

import pytest
from django.core.cache import cache


@pytest.fixture(autouse=True)
def fresh_rate_limits(request):
    """They are counted in a table that is not emptied between tests."""
    if "cast" not in request.fixturenames:
        yield
        return
    request.getfixturevalue("cast")
    cache.clear()
    yield
    cache.clear()
