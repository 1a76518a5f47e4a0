"""The same examples on every run. PROPERTY_ROUNDS=100 tries a hundred times as many."""

import os

from hypothesis import HealthCheck, settings


def seeded(examples):
    rounds = int(os.environ.get("PROPERTY_ROUNDS", "1"))
    return settings(
        max_examples=examples * rounds,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
