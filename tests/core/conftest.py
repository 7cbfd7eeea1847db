import pytest

from fnirs_core.pipeline import prepare
from fnirs_core.simulate import Protocol, simulate_cohort
from fnirs_core.study import Study


@pytest.fixture(scope="session")
def cohort_data():
    """Five simulated subjects with a weak response and trials of unequal length."""
    study = Study.model_validate({"recordings": {"path": "."}, "preset": "quick"})
    return prepare(study, simulate_cohort(Protocol(5, effect=0.5, channels=6, rate_hz=2)))
