import pytest

from hicu import load_hierarchy
from hicu.hierarchy.former_wording import in_former_wording
from hicu.io.storage import digest_of

# Of every code's parents, title and synonyms, as hicu 0.1 loads them.
RELEASED = {
    "icd9cm": "ae5a047bb3adcd4574f59605561436840d290201bd7a434ef8c339188e2ed0ff",
    "icd10cm": "7f70d7106638bb24b1d12c583e7635df61f7fdb49d9eafd197f50fa8ca7e4a6c",
}


@pytest.mark.parametrize("name", RELEASED)
def test_the_former_wording_is_that_of_the_release(name):
    former = in_former_wording(load_hierarchy(name))
    nodes = (former[code] for code in sorted(former))
    assert digest_of([node.code, node.parents, node.title, node.synonyms] for node in nodes) == RELEASED[name]
