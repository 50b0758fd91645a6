import pandas as pd
import pytest

from hicu import read_corpus
from hicu.corpus.encounter import Encounter, parse_encounter
from hicu.corpus.layout import Layout
from hicu.corpus.notes import read_notes


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (("Inpatient", "F", "67"), ("inpatient", "female", 67)),
        ((" EMERGENCY ", "Male", 0.5), ("outpatient", "male", 0.5)),
        (("out-patient", "woman", "41 years"), ("outpatient", "female", 41)),
        (("", "NULL", float("nan")), (None, None, None)),
        ((None, "m", 0), (None, "male", 0)),
    ],
)
def test_usual_spellings_are_read(given, expected):
    assert parse_encounter(*given) == (expected, [])


@pytest.mark.parametrize("age", ["6 months", -1, 300, True, [3], "inf"])
def test_other_values_are_ignored_and_named(age):
    assert parse_encounter("ward 4", 1, age) == (Encounter(), ["setting", "sex", "age"])


def test_a_file_gets_one_warning_however_many_values_are_ignored(tmp_path, caplog):
    (path := tmp_path / "n.csv").write_text("id,text,Setting,SEX,age\n1,a,inpatient,F,7\n2,b,ward,U,8\n3,c,,X,\n")

    notes = list(read_notes(path, Layout()))

    assert [note.encounter for note in notes] == [("inpatient", "female", 7), (None, None, 8), (None, None, None)]
    (warning,) = caplog.messages
    assert "line 3" in warning and '"setting"' in warning and '"sex"' in warning and "2 rows" in warning


def test_joined_rows_share_what_any_of_them_knows(tmp_path):
    rows = "id,text,setting,sex,patient,date,encounter\n1,a,emergency,,p,2024-02-02,e\n1,b,inpatient,M,,2024-02-01,e\n"
    (path := tmp_path / "n.csv").write_text(rows)

    (note,) = read_notes(path, Layout(join="notes"))

    assert note.encounter == ("inpatient", "male", None)
    assert (note.patient, note.date, note.encounter_id) == ("p", "2024-02-01", "e")


def test_a_damaged_patient_does_not_stop_a_note_from_being_coded(tmp_path):
    (path := tmp_path / "n.csv").write_text("id,text,patient\n1,a,1.2E+15\n")
    assert [(note.text, note.error, note.patient) for note in read_notes(path, Layout())] == [("a", "", "")]


def test_data_frames_have_encounters_too():
    frame = pd.DataFrame({"id": ["1", "2"], "text": ["a", "b"], "codes": ["A", "B"], "age": [67, None]})
    assert [document.encounter.age for document in read_corpus(frame)] == [67, None]
