"""Auditing codes, from Python and from the command."""

import json

import pytest
from helpers import TREE, write_table

import hicu
from hicu.cli import main
from hicu.corpus.layout import Layout
from hicu.hierarchy.system import CodeSystem, Node
from hicu.tasks.check import Checker, check
from hicu.tasks.check_files import check_files


def errors(codes, hierarchy="icd10cm"):
    found = check(codes.split(), hierarchy)
    return [(problem.rule, " ".join(problem.codes)) for problem in found if problem.severity == "error"]


@pytest.mark.parametrize(
    ("codes", "rule", "named"),
    [
        ("I50", "not_billable", "I50"),
        ("S72.141", "not_billable", "S72.141"),
        ("I10 I99.77", "unknown_code", "I99.77"),
        ("E10.9 E11.9", "excludes1", "E10.9 E11.9"),
        ("R17 K74.60", "excludes1", "K74.60 R17"),
        ("R40.20 E11.641", "excludes1", "R40.20 E11.641"),
        ("F02.80", "manifestation_without_cause", "F02.80"),
        ("I10 F02.80", "manifestation_without_cause", "F02.80"),
        ("I10 R65.21", "manifestation_without_cause", "R65.21"),
        ("F02.80 G30.9", "manifestation_before_cause", "F02.80 G30.9"),
        ("N18.4 E11.22", "manifestation_before_cause", "N18.4 E11.22"),
        ("I10 I50.22 N18.4", "missed_combination", "I10 I50.22 N18.4"),
        ("E11.9 N18.31", "missed_combination", "E11.9 N18.31"),
        ("W19.XXXA S72.141A", "external_cause_first", "W19.XXXA"),
    ],
)
def test_each_fault_is_one_error(codes, rule, named):
    assert errors(codes) == [(rule, named)]


@pytest.mark.parametrize(
    "codes",
    [
        "",
        "i130 i5022 n184",
        "E11.22 I12.9 N18.31 Z79.4 Z79.84",
        "G30.9 F02.80",
        "A41.02 R65.21",
        "S72.141A W01.0XXA Y92.010",
        "R40.20 E11.9",  # the note excludes coma in diabetes
        "G81.91 I69.354",  # one is of the right side and one of the left
        "Z43.4 Z93.0",
        "M06.9 D63.8",
    ],
)
def test_a_valid_set_has_no_error(codes):
    assert errors(codes) == []


def test_a_message_gives_the_code_to_report_and_the_exception():
    (problem,) = check(["I10", "I50.22", "N18.4"])
    assert "report I13.0" in problem.message
    assert "unrelated" in problem.message


def test_an_additional_code_is_advice_until_it_is_there():
    assert [(problem.rule, problem.severity) for problem in check(["I11.0"])] == [("additional_code", "advice")]
    assert check(["I11.0", "I50.9"]) == []


def test_other_systems_are_checked_code_by_code():
    assert errors("H1.1 H9", TREE) == [("unknown_code", "H9")]
    both = hicu.Hierarchy(
        [
            CodeSystem("icd10cm", "", [Node("F02.80", "Dementia in other diseases classified elsewhere")]),
            CodeSystem("procedures", "", [Node("0DTJ4ZZ"), Node("F02.80")]),
        ]
    )
    assert errors("0DTJ4ZZ icd10cm:F02.80", both) == [("manifestation_without_cause", "icd10cm:F02.80")]


def test_a_release_without_notes_still_finds_combinations(caplog):
    bare = hicu.Hierarchy([CodeSystem("icd10cm", "", [Node("I10"), Node("I11.0"), Node("I50.9"), Node("N18.9")])])
    assert errors("I10 I50.9 N18.9", bare) == [("missed_combination", "I10 I50.9")]
    assert "came without the tabular list's notes" in caplog.text


def test_words_in_a_codes_place_are_not_repeated():
    (problem,) = check(["Jane Doe has asthma"])
    assert "Jane" not in json.dumps(problem.to_json())


def test_rows_of_one_id_are_one_note_and_a_bad_row_stops_nothing(tmp_path, caplog):
    rows = [("a", "F0280", 2), ("a", "G309", 1), ("b", "I10", 1), ("", "I10", 1), ("c", "I10", 1), ("b", "I509", 2)]
    table = write_table(tmp_path / "codes.csv", [("ID", "Code", "seq"), *rows])

    def rules(**layout):
        checked = check_files([table], Checker(hicu.load_hierarchy("icd10cm")), Layout(**layout))
        return [(name[0], [p.rule for p in problems if p.severity == "error"]) for name, problems in checked]

    unreadable = (str(table)[0], ["unreadable_row"])
    assert rules(join="notes", order_column="seq") == [("a", []), unreadable, ("c", []), ("b", ["missed_combination"])]
    assert rules() == [("a", ["manifestation_before_cause"]), ("b", []), unreadable, ("c", []), ("b", [])]
    assert "The rows of 1 id lie apart" in caplog.text


def test_the_command_writes_a_line_for_each_note_and_counts_by_rule(tmp_path, capsys):
    table = write_table(tmp_path / "codes.csv", [("id", "codes"), ("a", "I10;N18.4"), ("b", "I10"), ("c", "")])
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["check", str(table), "--hierarchy", "icd10cm", "--json"])
    printed = capsys.readouterr()
    lines = [json.loads(line) for line in printed.out.splitlines()]
    assert [(line["id"], len(line["problems"])) for line in lines] == [("a", 1), ("b", 0), ("c", 0)]
    assert list(lines[0]["problems"][0]) == ["rule", "severity", "codes", "message"]
    assert "missed_combination" in printed.err
    assert "Checked 3 notes: 1 with an error." in printed.err
