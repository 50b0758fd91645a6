import pytest

import hicu


@pytest.fixture(scope="session")
def icd10():
    """The look-up alone, without the rules between codes."""
    return hicu.train(None, hicu.load_hierarchy("icd10cm"), settings={"guidelines": False})
