from helpers import write_table

import hicu

TITLES = {"A": "COPD", "B": "Recurrent UTI", "C": "Abd pain", "D": "Urinary tract stones", "E": "Hypertension"}


def test_an_abbreviation_finds_a_title_that_has_it_or_its_long_form(tmp_path):
    rows = [("code", "parent", "title"), *((code, "", title) for code, title in TITLES.items())]
    write_table(tmp_path / "codes.csv", rows)
    coder = hicu.train(None, hicu.load_hierarchy(tmp_path / "codes.csv"), model="terms")
    predictions = coder.suggest(["COPD", "He has recurrent UTIs.", "abd pain", "HTN", "no COPD"])
    assert [prediction.codes for prediction in predictions] == [("A",), ("B",), ("C",), ("E",), ()]
