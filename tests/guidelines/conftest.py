import pytest

import hicu


@pytest.fixture(scope="session")
def icd():
    return hicu.load_hierarchy("icd10cm")
