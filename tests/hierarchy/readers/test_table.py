import openpyxl
import pytest
from helpers import write_table

from hicu import HicuError, load_hierarchy
from hicu.hierarchy.standards import is_procedure
from hicu.hierarchy.system import CodeSystem, Node


def table(tmp_path, *rows, header=("code", "parent")):
    return load_hierarchy(write_table(tmp_path / "tree.tsv", [header, *rows]))


def test_codes_that_look_like_numbers_stay_distinct(tmp_path):
    codes = ["0744", "744", "0066", "93.90", "93.9", "250.00"]
    hierarchy = table(tmp_path, *((code, "") for code in codes))
    assert list(map(hierarchy.resolve, codes)) == codes
    assert hierarchy.matches("25000") == []
    with pytest.raises(HicuError, match='"66" is not a code in tree, but "0066" is'):
        hierarchy.resolve("66")


def test_a_prefix_and_a_dot_are_optional_where_that_is_unambiguous(tmp_path):
    hierarchy = table(tmp_path, ("MESH:D003866", ""), ("I509", ""), ("J18.9", ""))
    assert list(map(hierarchy.resolve, ["d003866", "I50.9", "j189"])) == ["MESH:D003866", "I509", "J18.9"]


@pytest.mark.parametrize("rows", [[("D", "b|C")], [("D", "B"), ("D", "C")]])
def test_the_first_parent_is_primary_and_a_diamond_counts_its_top_once(tmp_path, rows):
    hierarchy = table(tmp_path, *rows, ("A", ""), ("B", "A"), ("C", "A"))
    assert hierarchy.path("D") == ("A", "B")
    assert hierarchy.ancestors("D") == {"A", "B", "C"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("A", "C", ""), ("B", "A", ""), ("C", "T|B", ""), ("T", "", "")], "cycle .A -> C -> B -> A."),
        ([("A", "A", "")], "cycle .A -> A."),
        ([("A", "", ""), ("B", "Z", "")], 'line 3, column "parent": "Z" has no row'),
        ([("A", "", "One"), ("A", "", "Two")], 'line 3.*"A" is repeated'),
        ([("", "A", "One")], "line 2.*code is empty"),
    ],
)
def test_a_broken_table_names_the_fault(tmp_path, rows, message):
    with pytest.raises(HicuError, match=message):
        table(tmp_path, *rows, header=("code", "parent", "title"))


def test_optional_columns_survive_storage(tmp_path):
    header = ("Code", "Parent", "Title", "Synonyms", "Assignable", "Replaced by")
    hierarchy = table(
        tmp_path, ("A", "", "Ache", "pain | sore", "No", ""), ("B", "A", "Old", "", "", "A"), header=header
    )
    nodes = CodeSystem.from_json(hierarchy.systems[0].to_json()).nodes
    assert (nodes["A"].synonyms, nodes["A"].assignable) == (("pain", "sore"), False)
    assert (nodes["B"].replaced_by, nodes["B"].assignable) == (("A",), False)
    assert nodes == hierarchy.systems[0].nodes


def test_a_very_deep_chain_needs_no_recursion(tmp_path):
    hierarchy = table(tmp_path, *((f"n{at}", f"n{at + 1}") for at in range(5000)), ("n5000", ""))
    assert len(hierarchy.path("n0")) == len(hierarchy.ancestors("n0")) == 5000


@pytest.mark.parametrize("mark", ["NULL", "\\N", "n/a", "-"])
def test_a_mark_for_an_empty_cell_is_empty_in_every_column_unless_it_is_a_code(tmp_path, mark):
    header = ("code", "parent", "title", "synonyms", "assignable", "replaced_by")
    tree = table(tmp_path, ("NA", *[mark] * 5), ("B", "NA", "None", "Na", mark, mark), header=header)
    assert [tree[code] for code in tree] == [Node("NA"), Node("B", "None", ("NA",), ("Na",))]


def test_successors_are_resolved_as_parents_are(tmp_path):
    header = ("code", "parent", "replaced_by")
    tree = table(tmp_path, ("C1", "", "c21"), ("C2.1", "", "C2.1"), header=header)
    assert [(tree[code].replaced_by, tree[code].assignable) for code in tree] == [(("C2.1",), False), ((), True)]
    for cell in ("C98", "C2|C98"):
        with pytest.raises(HicuError, match='line 4, column "replaced_by": "C98" has no row'):
            table(tmp_path, ("C1", "", ""), ("C2", "", ""), ("C1", "", cell), header=header)


@pytest.mark.parametrize(("column", "title"), [("Description", "Ache"), ("name", "Ache"), ("Long text", "")])
def test_titles_are_read_under_their_usual_names_or_missed_with_a_warning(tmp_path, caplog, column, title):
    assert table(tmp_path, ("A", "", "Ache"), header=("Code", "Parent", column))["A"].title == title
    assert ('If they are in "long_text"' in caplog.text) == (not title)


def test_a_list_is_flat_only_if_no_column_could_hold_a_parent(tmp_path, caplog):
    tree = table(tmp_path, ("C01", "Ache"), ("C02", "Cough"), header=("Code", "Title"))
    assert [tree[code] for code in tree.tops] == [Node("C01", "Ache"), Node("C02", "Cough")]
    assert "read as a flat list" in caplog.text
    with pytest.raises(HicuError, match="add an empty column named parent") as raised:
        table(tmp_path, ("C01", "Ache", "C"), header=("Code", "Title", "Broader"))
    assert "--text-column" not in str(raised.value)


@pytest.mark.parametrize("name", ["list.csv", "list.xlsx"])
def test_any_header_of_levels_is_found_beneath_a_title(tmp_path, name):
    header = ["Spécialité code", "Spécialité name", "Problème code", "Problème name"]
    rows = [["Our list"], [], header, ["H", "Heart", "H1", "Angina"]]
    if name == "list.csv":
        write_table(tmp_path / name, rows)
    else:
        book = openpyxl.Workbook()
        book.active.append(["Read me"])
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(tmp_path / name)
    assert load_hierarchy(tmp_path / name).path("H1") == ("H",)


def test_json_lines_keep_the_levels_that_the_first_row_lacks(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"level_1": "A1"}\n{"level_1": "A1", "level_2": "B1", "level_3": "C1"}\n')
    assert load_hierarchy(tmp_path / "a.jsonl").path("C1") == ("A1", "B1")


def test_a_fault_in_a_header_of_levels_is_named(tmp_path):
    with pytest.raises(HicuError, match='two columns are named "notes"'):
        table(tmp_path, ("A", "B"), header=("Level 1", "Level 2", "Notes", "Notes"))


def test_a_total_beneath_a_table_gets_a_warning_but_codes_of_words_do_not(tmp_path, caplog):
    table(tmp_path, ("A", ""), ("B", "A"), ("C", "A"), ("Chest pain", "A"), ("Not known", ""))
    assert not caplog.text
    table(tmp_path, ("A", ""), ("B", "A"), ("Total: 2",))
    assert 'read "Total: 2" as a code' in caplog.text


@pytest.mark.parametrize("column", ["Parent Code", "PARENTS"])
def test_the_column_of_parents_has_other_usual_names(tmp_path, column):
    (tmp_path / "codes.csv").write_text(f"Code,Title,{column}\nA,Heart,\nA1,Angina,A\n")
    assert load_hierarchy(tmp_path / "codes.csv").path("A1") == ("A",)


@pytest.mark.parametrize("header", [("child", "parent"), ("Child Code", "Parent Code")])
def test_a_list_of_links_has_its_top_nodes_only_as_parents(tmp_path, caplog, header):
    tree = table(
        tmp_path, ("Angina", "Heart"), ("Unstable", "angina"), ("Block", "heart."), ("Flu", "Lung"), header=header
    )
    assert (tree.tops, tree.path("Unstable"), tree.path("Block")) == (
        ["Heart", "Lung"],
        ("Heart", "Angina"),
        ("Heart",),
    )
    assert 'parents with no row: "Heart", "Lung"' in caplog.text


def test_beside_listed_top_nodes_a_parent_with_no_row_must_not_look_like_a_slip(tmp_path):
    assert table(tmp_path, ("A", ""), ("B1", "B"), ("X", "C"), ("Y", "C")).tops == ["A", "B", "C"]
    with pytest.raises(HicuError, match='"I5O" has no row'):
        table(tmp_path, ("I50", ""), ("I50.9", "I5O"))


@pytest.mark.parametrize("header", [("atc_code", "atc_name", "adm_r"), ("ATC code", "Name", "Adm.R")])
def test_the_public_atc_list_has_its_levels_in_its_codes(tmp_path, header):
    rows = [("N02BE01", "paracetamol", "O"), ("N02BE01", "Paracetamol", "R"), ("N02", "ANALGESICS", "NA")]
    atc = table(tmp_path, *rows, header=header)
    assert atc.path("N02BE01") == ("N", "N02", "N02B", "N02BE")
    assert [atc[code].title for code in atc] == ["", "ANALGESICS", "", "", "paracetamol"]
    with pytest.raises(HicuError, match=r'line 2.*"N02BE1" is no ATC code'):
        table(tmp_path, ("N02BE1", "paracetamol", ""), header=header)


def test_a_table_may_say_which_codes_are_procedures(tmp_path):
    tree = table(tmp_path, ("37.22", "", "yes"), ("372.2", "", ""), header=("code", "parent", "is_procedure"))
    assert [is_procedure(tree, code) for code in tree] == [True, False]
