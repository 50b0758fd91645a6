import openpyxl
import pytest
from helpers import write_table

from hicu import HicuError, load_hierarchy

ATC = [("N", "Nerves", "N02", "Analgesics"), ("", "", "N03", "Antiepileptics"), ("B", "Blood", "", "")]


def table(tmp_path, header, *rows):
    return load_hierarchy(write_table(tmp_path / "list.csv", [("Our list",), (), header.split(","), *rows]))


def paths(hierarchy):
    return ["/".join((*hierarchy.path(code), code)) for code in hierarchy]


@pytest.mark.parametrize(
    "header",
    [
        "level_1,level_1_title,level_2,level_2_title",
        "Level 1 Code,Level 1 Name,Level 2 Code,Level 2 Name",
        "ATC1CD,ATC1,ATC2CD,ATC2",
        "atc_level1_code,atc_level1_text,atc_level2_code,atc_level2_text",
        "code1,name1,code2,name2",
        "organ_code,organ_name,therapy_code,therapy_name",
        "chapter,chapter title,code,title",
    ],
)
def test_blank_cells_are_carried_down_under_any_usual_header(tmp_path, header):
    atc = table(tmp_path, header, *ATC)
    assert paths(atc) == ["N", "N/N02", "N/N03", "B"]
    assert [atc[code].title for code in atc] == ["Nerves", "Analgesics", "Antiepileptics", "Blood"]


def test_a_workbook_may_have_a_title_above_its_header(tmp_path):
    book = openpyxl.Workbook()
    for row in [(), ("Our list",), ("Level 1", "Level 1 name", "Level 2", "Level 2 name"), *ATC]:
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")
    assert paths(load_hierarchy(tmp_path / "list.xlsx")) == ["N", "N/N02", "N/N03", "B"]


def test_an_outline_never_carries_a_cell_into_another_branch(tmp_path, caplog):
    rows = [("A1", "", ""), ("", "A2", ""), ("", "", "A3"), ("B1", "", ""), ("", "", "B3"), ("C1", "C2", "C2")]
    tree = table(tmp_path, "level1,level2,level3", *rows)
    assert paths(tree) == ["A1", "A1/A2", "A1/A2/A3", "B1", "B1/B3", "C1", "C1/C2"]
    assert "a level is skipped on 1 row: line 8" in caplog.text


def test_a_code_on_two_paths_has_two_parents(tmp_path):
    rows = [("0001", "Widgetol", "N", "N02", "ASA"), ("0001", "Widgetol", "B", "B01", "")]
    drugs = table(tmp_path, "drug_code,drug_name,atc1_code,atc2_code,synonyms", *rows)
    assert (drugs["0001"].parents, drugs["0001"].synonyms, drugs.tops) == (("N02", "B01"), ("ASA",), ["N", "B"])


def test_a_name_under_two_parents_is_two_codes(tmp_path):
    tree = table(tmp_path, "Category,Subcategory", ("Heart", "Other"), ("HEART", "Angina"), ("Lung", "other"))
    assert (tree.matches("other"), tree["Angina"].title) == (["Heart > Other", "Lung > Other"], "Angina")
    assert tree.tops == ["Heart", "Lung"]


def test_named_levels_may_run_from_right_to_left_and_unread_columns_are_named(tmp_path, caplog):
    tree = table(tmp_path, "item,group,ward", ("Angina", "Heart", "x"), ("Murmur", "Heart", "y"))
    assert paths(tree) == ["Heart", "Heart/Angina", "Heart/Murmur"]
    assert 'levels group > item, without the columns "ward"' in caplog.text


def test_a_cell_may_hold_a_title_and_then_its_code(tmp_path):
    tree = table(tmp_path, "level_1,level_2,history", ("Blood (MYELOID)", "Leukemia (rare) (MDS/MPN)", "OLD"))
    assert (tree.resolve("OLD"), tree["MDS/MPN"].title) == ("MDS/MPN", "Leukemia (rare)")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("", "", "N02", "Analgesics")], "line 4.*no row above"),
        ([("N", "Nerves", "", "Analgesics")], "line 4.*code is empty"),
        ([("N", "Nerves", "1", "One"), ("B", "Blood", "1", "Uno")], 'line 5: "1" is repeated with another title'),
        ([], "has no codes"),
    ],
)
def test_a_broken_table_of_levels_names_the_row(tmp_path, rows, message):
    with pytest.raises(HicuError, match=message):
        table(tmp_path, "code1,name1,code2,name2", *rows)


def test_a_mark_for_an_empty_cell_is_no_level_unless_it_is_a_word_or_has_a_title(tmp_path, caplog):
    rows = [("Heart", "NULL", "NULL", "NULL"), ("Smoking", "None", "NA", ""), ("Salts", "Blood", "NA", "Sodium")]
    tree = table(tmp_path, "level_1,level_2,level_3,level_3_title", *rows)
    assert paths(tree) == ["Heart", "Smoking", "Smoking/None", "Salts", "Salts/Blood", "Salts/Blood/NA"]
    assert "read NA, NULL as an empty level" in caplog.text


@pytest.mark.parametrize("levels", ["level_1,level_2", "category,item"])
def test_a_title_a_flag_and_successors_belong_to_the_rows_last_level(tmp_path, levels):
    rows = [("C", "C01", "Dropsy", "", "c02"), ("C", "C02", "Failure", "", ""), ("C", "", "Heart", "no", "")]
    tree = table(tmp_path, f"{levels},Description,Assignable,Replaced by", *rows, ("C", "C02", "Weak heart", "", ""))
    assert [(n.title, n.synonyms, n.assignable, n.replaced_by) for n in map(tree.__getitem__, tree)] == [
        ("Heart", ("C",), False, ()),
        ("Dropsy", (), False, ("C02",)),
        ("Failure", ("Weak heart",), True, ()),
    ]
