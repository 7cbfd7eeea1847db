import pytest

from fnirs_core.pipeline import prepare
from fnirs_core.simulate import Protocol, simulate_cohort
from fnirs_core.study import Study


@pytest.fixture(scope="session")
def small_cohort():
    """Simulate a cohort, with `change` applied to each raw subject."""

    def make(change=lambda subject: subject, settings=None, **protocol):
        subjects = simulate_cohort(
            Protocol(**{"subjects": 8, "channels": 8, "rate_hz": 2} | protocol)
        )
        base = {"recordings": {"path": "."}, "preset": "quick", "evaluation": {"permutations": 199}}
        return prepare(Study(**base | (settings or {})), map(change, subjects))

    return make
