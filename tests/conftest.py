import os
from pathlib import Path

import pytest

DATA_VARIABLE = "FNIRS_TEST_DATA"


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds `visuomotor`, `formats` and `pain-bids`."""
    if not os.environ.get(DATA_VARIABLE):
        pytest.skip(f"needs real recordings: set {DATA_VARIABLE} (see docs/development.md)")
    return Path(os.environ[DATA_VARIABLE])
