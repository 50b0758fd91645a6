"""What each published set keeps, how it cleans text, and the counts that it should reach."""

from typing import NamedTuple

SPLITS = ("train", "dev", "test")

_TOP_50 = """
    038.9 244.9 250.00 272.0 272.4 276.1 276.2 285.1 285.9 287.5 305.1 311 401.9 403.90 410.71 412 414.01 424.0 427.31
    428.0 486 496 507.0 511.9 518.81 530.81 584.9 585.9 599.0 995.92 V15.82 V45.81 V58.61
    33.24 36.15 37.22 37.23 38.91 38.93 39.61 39.95 45.13 88.56 88.72 96.04 96.6 96.71 96.72 99.04 99.15
"""


class Recipe(NamedTuple):
    name: str
    version: int  # of ICD
    cleaning: str  # one of corpus.cleaning.CLEANINGS
    published: tuple[int, int, int, int]  # the notes of each split, then the codes
    feather: str  # Edin's split file
    lists: tuple[str, ...] = ()  # CAML's, one for each split
    least: int = 1  # the fewest stays that a code must have
    codes: frozenset[str] = frozenset()  # if there are any, the only codes to keep


def _lists(size: str) -> tuple[str, ...]:
    return tuple(f"{split}_{size}_hadm_ids.csv" for split in SPLITS)


MIMIC3 = (
    Recipe("full", 9, "caml", (47_719, 1_631, 3_372, 8_929), "mimiciii_full_splits.feather", _lists("full")),
    Recipe(
        "top50",
        9,
        "caml",
        (8_066, 1_573, 1_729, 50),
        "mimiciii_50_splits.feather",
        _lists("50"),
        codes=frozenset(_TOP_50.split()),
    ),
    Recipe("clean", 9, "edin", (38_401, 5_577, 8_734, 3_681), "mimiciii_clean_splits.feather", least=10),
)
MIMIC4 = (
    Recipe("icd9", 9, "edin", (154_542, 21_980, 32_804, 6_150), "mimiciv_icd9_split.feather", least=10),
    Recipe("icd10", 10, "edin", (89_099, 13_378, 19_802, 7_942), "mimiciv_icd10_split.feather", least=10),
)
