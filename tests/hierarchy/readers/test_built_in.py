import gzip

import pytest
from helpers import SHARED, needs_data

from hicu import HicuError, load_hierarchy


@pytest.mark.parametrize(
    ("name", "assignable"), [("icd9cm", 14_567 + 3_882), ("icd10cm", 74_719), ("icd10pcs", 78_603)]
)
def test_each_system_has_the_published_number_of_assignable_codes_and_all_have_titles(name, assignable):
    hierarchy = load_hierarchy(name)
    assert sum(hierarchy[code].assignable for code in hierarchy) == assignable
    assert all(hierarchy[code].title for code in hierarchy)
    hierarchy.systems[0].check(name)


def test_icd9_is_the_papers_five_level_tree():
    icd9 = load_hierarchy("icd9cm")
    assert icd9.path("428.22") == ("390-459", "420-429", "428", "428.2")
    assert icd9.path("745.10") == ("740-759", "745-745", "745", "745.1")
    assert icd9.path("96.04") == ("87-99", "96-96", "96", "96.0")
    assert icd9.path("042") == ("001-139", "042-042")
    assert {len(icd9.path(code)) for code in icd9 if len(code.partition(".")[2]) == 2} == {4}
    assert "Ménière" in icd9["386.00"].title


def test_an_undotted_icd9_code_is_refused_where_it_could_be_a_diagnosis_or_a_procedure():
    icd9 = load_hierarchy("icd9cm")
    assert [icd9.resolve(code) for code in ("dx:9604", "px:9604", "px:0066", "93.90")] == [
        "960.4",
        "96.04",
        "00.66",
        "93.90",
    ]
    with pytest.raises(HicuError, match=r"960\.4 or 96\.04"):
        icd9.resolve("9604")


@pytest.mark.parametrize(
    ("system", "typed", "code"),
    [
        ("icd9cm", "E8497", "E849.7"),
        ("icd9cm", "v5861", "V58.61"),
        ("icd9cm", "486", "486"),
        ("icd10cm", "I10.", "I10"),
        ("icd10cm", " i509 ", "I50.9"),
        ("icd10cm", "s0990xa", "S09.90XA"),
        ("icd10cm", "s09.90x", "S09.90"),
        ("icd10cm", "x58.xxx", "X58"),
        ("icd10cm", "W19XXXA", "W19.XXXA"),
        ("icd10cm", "T36.0X", "T36.0X"),
        ("icd10pcs", "0dtj4zz", "0DTJ4ZZ"),
        ("icd10pcs", "0ttb", "0TTB"),
    ],
)
def test_spellings_resolve_and_resolving_twice_changes_nothing(system, typed, code):
    hierarchy = load_hierarchy(system)
    assert hierarchy.resolve(typed) == hierarchy.resolve(code) == code


def test_icd10cm_knows_what_is_assignable():
    icd10 = load_hierarchy("icd10cm")
    assert icd10.path("I10") == ("I00-I99", "I10-I1A")
    assert icd10.path("B20") == ("A00-B99", "B20-B20")
    assert [icd10[code].assignable for code in ("N18.3", "N18.30", "S09.90", "S09.90XA")] == [False, True, False, True]
    assert icd10.matches("S06.1X7D") == icd10.matches("I5.09") == []


def test_systems_together_keep_alike_spellings_apart():
    both = load_hierarchy("icd10cm", "icd10pcs")
    assert both.resolve("b02.0") == both.resolve("icd10cm:B020") == "B02.0"
    assert both.path(both.resolve("icd10pcs:b020"))[0] == "B"
    assert both.resolve("0DTJ4ZZ") == "0DTJ4ZZ"
    with pytest.raises(HicuError, match=r"B02\.0 or icd10pcs:B020"):
        both.resolve("B020")


@pytest.mark.parametrize(
    ("name", "code", "title"),
    [
        ("icd9cm", "038", "Septicemia"),
        ("icd9cm", "427", "Cardiac dysrhythmias"),
        ("icd9cm", "272", "Disorders of lipoid metabolism"),
        ("icd9cm", "745-745", "Bulbus cordis anomalies and anomalies of cardiac septal closure"),
        ("icd9cm", "E849", "Place of occurrence"),
        ("icd9cm", "015.1", "Tuberculosis of bones and joints: Hip"),
        ("icd9cm", "428.2", "Systolic heart failure"),
        ("icd9cm", "250.1", "Diabetes with ketoacidosis"),
        ("icd9cm", "66.3", "Other bilateral ligation of fallopian tubes"),
    ],
)
def test_a_heading_has_its_official_title_or_else_the_words_that_are_true_of_its_children(name, code, title):
    assert load_hierarchy(name)[code].title == title


@needs_data
def test_every_icd9_category_of_diagnoses_is_titled_as_in_the_tabular_list():
    icd9 = load_hierarchy("icd9cm")
    tabular = set(gzip.decompress((SHARED / "data/icd9cm/dtab12.txt.gz").read_bytes()).decode().splitlines())
    categories = [code for code in icd9 if code.isalnum() and len(code) > 2 and not icd9[code].assignable]
    assert len(categories) > 1_000
    assert [code for code in categories if f"{code} {icd9[code].title}" not in tabular] == ["E849"]
