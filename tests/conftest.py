import pytest
from hypothesis import settings

from benchmarks.datasets import DATA

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    if not DATA.is_dir():
        pytest.skip("the public data sets are absent; CORNERPOINT_PUBLIC_DATA names their folder")
    return DATA
