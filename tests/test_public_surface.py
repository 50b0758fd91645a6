import pytest
from helpers import SAMPLES
from surface_of import public_surface

from hicu.io.storage import read_json
from hicu.settings.presets import PRESETS
from hicu.settings.schema import Settings


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("public-surface-*.json")), ids=lambda path: path.name)
def test_every_released_name_argument_flag_and_setting_is_still_there(sample):
    assert set(read_json(sample)) - set(public_surface(Settings.model_fields, PRESETS)) == set()
