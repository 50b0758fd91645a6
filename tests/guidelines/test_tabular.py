"""The tabular list's notes: their ranges, their conditions and their inheritance."""

import pytest
from helpers import SHARED, needs_data
from published_files import TABULAR, written

import hicu
from hicu.guidelines.icd10cm.tabular import Tabular, codes_of_note
from hicu.hierarchy.system import CodeSystem


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("heart failure (I50.-)", "I50 I50.9 I50.22", "I51.9"),
        ("heart conditions (I51.4-I51.7, I51.89)", "I51.4 I51.7 I51.89", "I51.3 I51.81 I51.9"),
        ("apnea of newborn (P28.3- - P28.4-)", "P28.30 P28.49", "P28.2 P28.5"),
        ("fracture (S12.0--S12.6.-)", "S12.000A S12.600A", "S12.8XXA"),
        ("skin cancer (C43-C44)", "C43.9 C4A.9 C44.90", "C45.0"),
        ("cancer (C45-C49)", "C49.9", "C4A.9"),
        ("vitamin B12 deficiency (E53.8)", "E53.8", "B12"),
        ("angiopathy (E08-E13 with .51-.52)", "E11.51 E08.52", "E11.59 E11.9"),
        ("drug (T36-T50 with fifth or sixth character 5)", "T36.0X5A T39.95XA", "T36.0X1A T40.451A"),
        ("poisoning (T36-T65 with fifth or sixth character 1-4 or 6)", "T51.0X1A T36.96XA", "T39.015A"),
        ("aphasia (I69. with final characters -20)", "I69.320", "I69.321"),
        ("open fracture (S42.- with 7th character B or C)", "S42.001B", "S42.001A"),
        ("code from category I12 to identify the type", "I12.9", "I13.0"),
        ("torticollis NOS M43.6", "M43.6", "M43.5"),
    ],
)
def test_a_note_names_its_codes(text, inside, outside):
    codes = codes_of_note(text)
    assert codes.among([*inside.split(), *outside.split()]) == inside.split()


def test_prose_names_no_code_and_an_unknown_condition_is_unparsed():
    assert codes_of_note("code to identify infection").ranges == {}
    assert codes_of_note("open fracture (S52.- with open fracture 7th character)") is None


def test_a_code_inherits_the_notes_of_its_category_section_and_chapter(icd):
    entry = Tabular(icd.systems[0])["E11.65"]
    assert [entry.excludes1.naming(code).place for code in ("E10.9", "P70.0")] == ["E11", "E00-E89"]
    assert Tabular(icd.systems[0])["K70.30"].excludes1.naming("R17").place == "K70-K77"


def test_nearly_every_note_that_names_codes_is_parsed(icd):
    assert Tabular(icd.systems[0]).note_counts() == {"parsed": 10_001, "prose": 871, "unparsed": 4}


def test_the_notes_are_stored_with_the_system(tmp_path):
    text = TABULAR.replace("<desc>Edema</desc>", "<desc>Edema</desc><excludes1><note>death (S06.2-)</note></excludes1>")
    stored = hicu.load_hierarchy(written(tmp_path, text)).systems[0].to_json()
    assert "S06.2X7A" in Tabular(CodeSystem.from_json(stored))["S06.1XXA"].excludes1.codes


def test_a_release_without_the_note_on_deaths_keeps_its_later_encounters(tmp_path):
    older = hicu.load_hierarchy(written(tmp_path, TABULAR.replace("7th characters D and S do not apply", "Other")))
    assert older["S06.2X7D"].assignable


@needs_data
def test_notes_come_from_the_release_that_is_loaded(icd):
    older = hicu.load_hierarchy(SHARED / "data/icd10cm/icd10cm_tabular_2021.xml.gz")
    assert "Z79.84" in Tabular(older.systems[0])["Z79.4"].excludes1.codes
    assert "Z79.84" not in Tabular(icd.systems[0])["Z79.4"].excludes1.codes
