import csv
import datetime
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from helpers import write_meddra, write_table, write_tree

import hicu

HEADER = ("STUDYID", "USUBJID", "AESEQ", "AETERM", "AEDECOD", "AESTDY")
ROWS = [
    ("S1", "007", 1, "Sore widget", "", -5),
    ("S1", "007", 2, "Widget fièvre", "", 3),
    ("S1", "008", 1, "Widget pain and gadget itch", "", None),
    ("S1", "008", 2, "", "", 1),
    ("S1", "009", 1, "Gadget itch", "A coder's choice", 1),
]
SORE_WIDGET = {
    "AELLT": "Sore widget",
    "AELLTCD": "90000011",
    "AEDECOD": "Widget pain",
    "AEPTCD": "90000001",
    "AEHLT": "Widget symptoms",
    "AEHLTCD": "90000200",
    "AEHLGT": "Widget conditions",
    "AEHLGTCD": "90000300",
    "AEBODSYS": "Widget disorders",
    "AEBDSYCD": "90000400",
    "AESOC": "Widget disorders",
    "AESOCCD": "90000400",
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hicu.train(None, hicu.load_hierarchy(write_meddra(Path("meddra")))).save("model")
    write_table(Path("ae.csv"), [HEADER, *ROWS])


def coded(run, name, *options):
    status, output, said = run("predict", "model", name, "--format", "sdtm", *options)
    assert status == 0, said
    return list(csv.DictReader(output.splitlines()))


def write_xpt(rows=ROWS, **options):
    pyreadstat.write_xport(
        pd.DataFrame(rows, columns=HEADER), "ae.xpt", file_format_version=5, table_name="AE", **options
    )


@pytest.mark.parametrize("options", [[], ["--split"]])
def test_every_row_and_column_is_kept_and_only_a_clear_answer_is_filled(run, options):
    sore, fever, several, empty, kept = rows = coded(run, "ae.csv", *options)
    assert list(sore) == [*HEADER, *(name for name in SORE_WIDGET if name != "AEDECOD")]
    for row, given in zip(rows, csv.DictReader(Path("ae.csv").read_text("utf-8").splitlines()), strict=True):
        assert row | {name: cell for name, cell in given.items() if name != "AEDECOD"} == row
    assert sore | SORE_WIDGET == sore
    # Its HLT is that of the first row, but its primary SOC is another. A PT is its own LLT.
    assert (fever["AELLTCD"], fever["AEHLTCD"], fever["AESOCCD"]) == ("90000002", "90000200", "90000401")
    assert {row[name] for row in (several, empty) for name in SORE_WIDGET} == {""}
    assert (kept["AEDECOD"], kept["AEPTCD"]) == ("A coder's choice", "")
    said = run("predict", "model", "ae.csv", "--format", "sdtm")[2]
    assert all(part in said for part in ("MedDRA 99.1", "1 several_events", "1 abstained", "that 1 row had already"))


def test_a_workbook_and_a_transport_file_give_what_csv_does(run):
    pd.DataFrame(ROWS, columns=HEADER).to_excel("ae.xlsx", index=False)
    write_xpt()
    assert coded(run, "ae.xlsx") == coded(run, "ae.xpt") == coded(run, "ae.csv")


@pytest.mark.parametrize("name", ["ae.csv", "ae.xpt"])
def test_a_transport_file_has_types_and_labels_as_pandas_reads_it(run, name):
    write_xpt(column_labels={"AETERM": "Reported Term"}, variable_format={"AESTDY": "BEST8."})
    assert run("predict", "model", name, "--out", "coded.xpt")[0] == 0
    with pd.read_sas("coded.xpt", encoding="utf-8", iterator=True) as reader:
        frame = reader.read()
    assert (reader.member_info["set_name"], len(frame)) == ("AE", len(ROWS))
    assert frame.loc[0, ["USUBJID", "AESTDY", "AEPTCD", "AEDECOD"]].tolist() == ["007", -5, 90000001, "Widget pain"]
    assert (frame["AETERM"][1], frame["AEPTCD"].isna().tolist()) == ("Widget fièvre", [False, False, True, True, True])
    described = {field["name"]: (field["label"], field["nform"]) for field in reader.fields}
    assert described[b"AEDECOD"][0] == b"Dictionary-Derived Term"
    if name == "ae.xpt":
        assert (described[b"AETERM"][0], described[b"AESTDY"][1]) == (b"Reported Term", b"BEST")


@pytest.mark.parametrize("domain", ["MH", "CE"])
def test_other_domains_and_a_modified_term(run, domain):
    write_table(Path("t.csv"), [(f"{domain.lower()}term", f"{domain}MODIFY"), ("sor widgt, bad", "Sore widget")])
    (row,) = coded(run, "t.csv")
    assert (row[f"{domain.lower()}term"], row[f"{domain}PTCD"]) == ("sor widgt, bad", "90000001")


def test_missing_values_and_numbers_as_r_and_pandas_write_them(run):
    Path("ae.csv").write_text("AETERM,AEMODIFY,AEDECOD,AESTDY,AESEQ\nSore widget,NA,NA,-5.0,1\nNA,NA,NA,NA,2nd")
    assert [(row["AEDECOD"], row["AESTDY"]) for row in coded(run, "ae.csv")] == [("Widget pain", "-5.0"), ("", "NA")]
    assert "line 3: AESEQ is not a number" in run("predict", "model", "ae.csv", "--out", "coded.xpt")[2]
    variables, _ = pyreadstat.read_xport("coded.xpt", output_format="dict")
    assert (variables["AESTDY"], variables["AESEQ"]) == ([-5, None], ["1", "2nd"])


def test_a_synonym_fills_a_row_at_once(run):
    write_table(Path("ours.csv"), [("code", "synonym"), ("90000003", "widget pain and gadget itch")])
    assert coded(run, "ae.csv", "--synonyms", "ours.csv")[2]["AEDECOD"] == 'Gadget "rash"'


def test_cells_keep_their_types_in_a_workbook_and_no_formula_runs(run):
    book = openpyxl.Workbook()
    for row in [("AETERM", "AESTDTC", "AESTDY"), ("-Sore widget", datetime.date(2026, 1, 2), -5)]:
        book.active.append(row)
    book.save("ae.xlsx")
    run("predict", "model", "ae.xlsx", "--format", "sdtm", "--out", "coded.xlsx")
    _, cells = openpyxl.load_workbook("coded.xlsx").active.values
    assert cells[:3] == ("-Sore widget", "2026-01-02", -5)
    assert coded(run, "ae.xlsx")[0]["AETERM"] == "'-Sore widget"


def test_a_coded_study_is_a_corpus_and_its_verbatims_suit_any_format(run):
    write_table(Path("ae.csv"), [HEADER, *ROWS[:2]])
    run("predict", "model", "ae.csv", "--out", "coded.xpt")
    corpus = hicu.read_corpus("coded.xpt", codes_column="AELLTCD")
    assert (corpus[0].text, corpus[0].codes, corpus[0].patient) == ("Sore widget", ("90000011",), "007")
    assert json.loads(run("predict", "model", "ae.csv")[1].splitlines()[0])["codes"] == ["90000011"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"AETERM,LONGERTHAN8\nItch,1", "at most 8 letters"),
        (b"AETERM\nItch\n" + b"SECRET " * 30, "line 3: AETERM has over 200 bytes"),
        (b"AETERM,AESEQ\nItch,1\nSECRET, twice,2", "line 3: 3 cells under 2 columns"),
        (b"AETERM\nItch\nSECRET fi\xe8vre", "line 3: a byte is not in the expected encoding"),
        (b"AETERM,AESEQ\n", "no rows"),
        (b"id,verbatim\n1,Itch", 'no column named "AETERM"'),
    ],
)
def test_a_table_that_cannot_be_written_whole_is_refused(run, content, message):
    Path("ae.csv").write_bytes(content)
    status, _, said = run("predict", "model", "ae.csv", "--out", "coded.xpt")
    assert (status, message in said, "SECRET" in said, list(Path().glob("coded*"))) == (2, True, False, [])


def test_a_model_of_other_codes_is_refused(run):
    run("train", "--hierarchy", write_tree(Path("tree.tsv")), "--out", "other")
    assert "not MedDRA's" in run("predict", "other", "ae.csv", "--format", "sdtm")[2]


def test_a_transport_file_that_is_cut_or_in_another_encoding(run):
    write_xpt()
    whole = Path("ae.xpt").read_bytes()
    for content, message in [
        (whole[:-30], "not a whole SAS transport file"),
        (whole[:-80], "not a whole SAS transport file"),
        (whole + whole[240:], "several datasets"),
        (whole.replace("èvre".encode(), b"\xe8vre "), "--encoding"),
    ]:
        Path("ae.xpt").write_bytes(content)
        assert message in run("predict", "model", "ae.xpt", "--format", "sdtm")[2]
    assert coded(run, "ae.xpt", "--encoding", "cp1252")[1]["AETERM"] == "Widget fièvre"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs /dev/full")
def test_a_full_disk_under_a_transport_file_is_one_message(run):
    Path("coded.xpt").symlink_to("/dev/full")
    status, _, said = run("predict", "model", "ae.csv", "--out", "coded.xpt")
    assert (status, "coded.xpt: cannot be written" in said) == (2, True)
