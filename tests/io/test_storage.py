from hicu.io.storage import read_json, write_json


def test_json_comes_back_as_it_was_written_even_with_half_an_emoji(tmp_path):
    for value in ({"é": [0.1 + 0.2, 5e-324, 2**70, None]}, ["half \ud83d"]):
        write_json(tmp_path / "value.json", value)
        assert read_json(tmp_path / "value.json") == value
