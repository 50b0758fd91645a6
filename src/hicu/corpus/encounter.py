"""What is known of a note's visit and patient, apart from its text."""

from typing import Literal, NamedTuple

Setting = Literal["outpatient", "inpatient"]
Sex = Literal["male", "female"]


class Encounter(NamedTuple):
    """None is unknown. A note with no setting is coded as an outpatient's."""

    setting: Setting | None = None
    sex: Sex | None = None
    age: float | None = None  # in years


UNKNOWN_ENCOUNTER = Encounter()
