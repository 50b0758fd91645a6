import datetime
import gzip
import json
import random
import tarfile
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from hicu import HicuError, read_corpus
from hicu.corpus.layout import Layout
from hicu.corpus.notes import read_notes
from hicu.datasets.files import read_download
from hicu.io.tables import files, open_text, read_rows
from hicu.io.tables import text as text_tables

ROWS = [("a", 'Said "ouch", twice;\r\nthen slept. Ménière', ["0389", "93.90"]), ("b", "Fine", ["250.00"])]
CLEAN = 'id,text,codes\na,"Said ""ouch"", twice;\r\nthen slept. Ménière",0389|93.90\nb,Fine,250.00\n'


def contents(path, **options):
    return [(document.id, document.text, list(document.codes)) for document in read_corpus(path, **options)]


def saved(tmp_path, text, name="notes.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("id,text,codes", " ID , Text ,CODES"),
        "Export of coded notes\n\n" + CLEAN.replace("\nb", "\n,,\n\nb") + "\n\n",
        CLEAN.replace("0389|93.90", "0389; 93.90;0389;"),
        CLEAN.replace("0389|93.90", "\"['0389', '93.90']\""),
        CLEAN.replace("\nb", "\nid,text,codes\nb"),
        CLEAN.replace("\nb", "\n\ufeffID,Text,Codes\nb").replace("codes\n", "codes\n--,----,-----\n"),
        CLEAN.replace("id,text,codes", 'id,text,codes,"Seen\nby"'),
        '"Export of notes\n' + CLEAN.replace("0389|", "'0389|").replace("250.00", '="250.00"'),
        'sep=;\r\nid;text;codes;\r\na;"Said ""ouch"", twice;\r\nthen slept. Ménière";"0389;93.90";\r\nb;Fine;250.00;',
        'codes\tid\ttext\r0389|93.90\ta\t"Said ""ouch"", twice;\r\nthen slept. Ménière"\r250.00\tb\tFine\r',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert contents(saved(tmp_path, text)) == ROWS


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "xlsx"])
def test_every_format_keeps_codes_as_strings(tmp_path, kind, zipped):
    rows = [(name, text.replace("\r", ""), codes) for name, text, codes in ROWS]
    records = [dict(zip(("id", "text", "codes"), row, strict=True)) for row in rows]
    path = tmp_path / f"notes.{kind}"
    if kind == "parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path)
    elif kind == "xlsx":
        workbook(path, [["Title"], [], ["Id", "Text", "Codes"], *([a, b, ";".join(c)] for a, b, c in rows)])
    else:
        saved(tmp_path, CLEAN.replace("\r", "") if kind == "csv" else "\n".join(map(json.dumps, records)), path.name)
    if zipped:
        path = saved(tmp_path, gzip.compress(path.read_bytes()), f"NOTES.{kind.upper()}.GZ")
    assert contents(path) == rows


def test_codes_stored_as_numbers_are_refused_in_every_typed_format(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"text": ["x"], "codes": [[389]]}), tmp_path / "a.parquet")
    files = {
        tmp_path / "a.parquet": "row 1",
        workbook(tmp_path / "a.xlsx", [[], ["text", "codes"], ["x", 389]]): "row 3",
        saved(tmp_path, '{"text": "x", "codes": [93.90]}', "a.jsonl"): "line 1",
    }
    for path, place in files.items():
        with pytest.raises(HicuError, match=f'{place}, column "codes".*not as text'):
            read_corpus(path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,note,codes\n1,SECRET,A", 'no column named "text".*"note"'),
        ("a.csv", "1,SECRET,A\n", 'no column named "text" or "codes"'),
        ("a.csv", "", "empty"),
        ("a.csv", "id,text,codes\n", "no rows"),
        ("a.csv", 'id,text,codes\n1,"two\nlines",A\n2,SECRET, unquoted,B', "line 4: 4 cells under 3 columns"),
        ("a.csv", 'id,text,codes\n1,"SECRET,A\n2,"next",B', "line 2 to 3: a cell opens with a quote"),
        ("a.csv", "id,text,codes\n1,cut in\nSECRET two,A", 'line 2: the row ends before the column "codes"'),
        ("a.csv", "id,text,Text,codes\n1,SECRET,b,A", 'two columns are named "text"'),
        ("a.csv", "id,text,codes\n1,SECRET,A\n1,b,B", 'line 3: the id "1" is repeated .*line 2'),
        ("a.csv", "id,text,codes\n,SECRET,A", "line 2.*id is empty"),
        ("a.csv", "id,text,codes\n1,SECRET é,A".encode("cp1252"), "--encoding"),
        ("a.csv", "id,text,codes\n1,SECRET,A".encode("utf-16-le"), "--encoding"),
        ("a.csv", "id,text,dx1\n1,SECRET,A", "--codes-column.*--codes-table"),
        ("a.csv.zip", "SECRET", "Unpack this file"),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "not a whole gzip"),
        ("a.jsonl", '{"text": "a", "codes": []}\n{"text": "SECRET', "line 2: this is not a JSON object"),
        ("a.jsonl", '{"text": "SECRET"}', 'line 1: no column named "codes"'),
        ("a.jsonl", '{"text": "SECRET", "codes": ["A"], "spans": [{"code": "A", "start": 2, "end": 9}]}', "not inside"),
        ("a.jsonl", '{"text": "SECRET", "codes": ["A"], "spans": [{"code": "B", "start": 0, "end": 2}]}', "not among"),
        ("a.parquet", "SECRET", "not a whole Parquet"),
        ("a.xlsx", "SECRET", "not a readable xlsx"),
    ],
)
def test_a_bad_table_gets_a_message_that_names_the_file_and_never_the_note(tmp_path, name, text, message):
    with pytest.raises(HicuError, match=message) as raised:
        read_corpus(saved(tmp_path, text, name))
    assert name in str(raised.value)
    assert "SECRET" not in str(raised.value)


def test_a_quote_in_an_unquoted_tsv_is_a_character_and_swallows_no_row(tmp_path):
    texts = ['"heart failure', "asthma", 'lesion 2"', '"Bad" cough', '"never closed', "last"]
    path = saved(
        tmp_path, "id\ttext\tcodes\n" + "".join(f"{at}\t{text}\tA\n" for at, text in enumerate(texts)), "a.tsv"
    )
    assert read_corpus(path).texts == texts
    assert read_corpus(path)[5].place.endswith("line 7")


def test_two_sheets_that_both_fit_are_not_guessed_between(tmp_path):
    table = [["text", "codes"], ["x", "A"]]
    with pytest.raises(HicuError, match="each hold such a table"):
        read_corpus(workbook(tmp_path / "a.xlsx", table, table))


def test_options_name_other_columns_and_encodings(tmp_path):
    path = saved(tmp_path, "Stay,Note,DX,MRN\n7,Ménière,A,p1".encode("cp1252"))
    options = {"id_column": "stay", "text_column": "note", "codes_column": "dx", "patient_column": "mrn"}
    (document,) = read_corpus(path, encoding="cp1252", **options)
    assert (document.id, document.text, document.codes, document.patient) == ("7", "Ménière", ("A",), "p1")


def test_a_note_longer_than_the_csv_modules_limit_is_read_whole(tmp_path):
    assert contents(saved(tmp_path, f"id,text,codes\n1,{'word ' * 50_000},A"))[0][1] == "word " * 50_000


@pytest.mark.parametrize("code", ["1.00E+05", "1E+10", "01-Feb", "Mar-21", "1/2/2024", "2024-02-01 00:00:00"])
def test_a_code_that_a_spreadsheet_has_rewritten_is_refused(tmp_path, code):
    with pytest.raises(HicuError, match=r"line 2.*a spreadsheet has turned a code into"):
        read_corpus(saved(tmp_path, f"text,codes\nx,{code}"))


def test_codes_that_only_look_like_numbers_or_dates_are_kept(tmp_path):
    codes = ["3E03305", "1E10", "SEP-01", "E849.7", "8041/3", "001-139", "0002-1433-80", "10019211"]
    assert contents(saved(tmp_path, "text,codes\nx," + ";".join(codes)))[0][2] == codes


def test_a_workbooks_dates_and_error_values_are_named(tmp_path, caplog):
    with pytest.raises(HicuError, match=r"row 2.*into a date"):
        read_corpus(workbook(tmp_path / "a.xlsx", [["text", "codes"], ["x", datetime.date(2024, 2, 1)]]))
    read_corpus(workbook(tmp_path / "a.xlsx", [["text", "codes"], ["#NAME?", "A"]]))
    assert "1 cell with an error such as #NAME? as empty: A2" in caplog.text


def test_naming_utf8_still_allows_a_bom(tmp_path):
    assert contents(saved(tmp_path, '\ufeff"id"' + CLEAN[2:]), encoding="UTF8") == ROWS


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_a_row_past_the_limit_is_passed_over_without_being_held(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(text_tables, "LONGEST_ROW", 40)
    texts = ["first", "long, " * 30, "last"]
    lines = (
        ["text", *(f'"{text}"' for text in texts)] if kind == "csv" else ["", *(json.dumps({"text": t}) for t in texts)]
    )
    first, long, last = read_rows(saved(tmp_path, "\r\n".join(lines), f"a.{kind}"), ["text"])
    assert (first.text("text"), last.text("text"), last.place[-6:]) == ("first", "last", "line 4")
    assert "over 40 characters" in long.problem


def test_a_quote_that_never_closes_is_not_followed_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(text_tables, "LONGEST_ROW", 40)
    with pytest.raises(HicuError, match="line 2: the row has over 40"):
        list(read_rows(saved(tmp_path, 'text\n"open\n' + "more\n" * 50), ["text"]))


def test_whatever_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED", 10**5)
    same, varied = b"\n" * 9 * 10**6, random.Random(0).randbytes(10**5).hex().encode()
    with pytest.raises(HicuError, match="unpacks to over 200 times"):
        open_text(saved(tmp_path, gzip.compress(same), "a.obo.gz"))
    with open_text(saved(tmp_path, gzip.compress(varied), "a.obo.gz")) as file:
        assert file.read() == varied.decode()
    for name in ("a.zip", "a.xlsx"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.txt", same)
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as tar:
        tar.add(saved(tmp_path, same, "unwanted.bin"), "unwanted.bin")
    table = pyarrow.table({"text": [same.decode()], "codes": ["A"]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", compression="zstd")
    for name in ("a.zip", "a.tgz", "a.xlsx", "a.parquet"):
        with pytest.raises(HicuError, match="unpacks to over 200 times"):
            read_download(tmp_path / name, (".txt",)) if name in ("a.zip", "a.tgz") else read_corpus(tmp_path / name)


@pytest.mark.parametrize("read", [lambda file: file.read(), list])
def test_a_gzip_that_starts_well_is_checked_as_it_is_read(tmp_path, monkeypatch, read):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED", 10**5)
    monkeypatch.setattr(files, "MOST_GROWTH", 10)
    start = gzip.compress(random.Random(0).randbytes(10**6).hex().encode(), 1)
    path = saved(tmp_path, start + gzip.compress(b"x" * 2 * 10**7), "a.gz")
    with open_text(path) as file, pytest.raises(HicuError, match="unpacks to over 10 times"):
        read(file)


def test_one_far_cell_does_not_ask_for_all_of_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text", "codes"])
    book.active["XFD1048576"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(HicuError, match="span over 100,000,000 cells"):
        read_corpus(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "```csv\ncode,parent\nA,\nB,A\n```\n"),
        ("a.csv", "~~~,\r\ncode,parent\r\nA,\r\nB,A\r\n~~~,\r\n"),
        ("a.jsonl", '```json\n{"code": "A", "parent": ""}\n{"code": "B", "parent": "A"}\n```'),
        ("a.md", "| code | parent |\n| :--- | ---: |\n| A | |\n| B | A |\n"),
        ("a.txt", " code | parent\n------+--------\n A    |\n B    | A\n(2 rows)\n"),
        ("a.txt", "+------+--------+\n| code | parent |\n+------+--------+\n| A | |\n| B | A |\n+------+--------+\n"),
        ("a.csv", "code,parent\n----,------\nA,\nB,A\n\n(2 rows affected)\n"),
    ],
)
def test_what_frames_a_pasted_or_printed_table_is_no_row(tmp_path, name, text):
    rows = read_rows(saved(tmp_path, text, name), ["code", "parent"])
    assert [(row.code("code"), row.code("parent")) for row in rows] == [("A", ""), ("B", "A")]


def test_a_fence_or_a_rule_in_a_note_is_kept(tmp_path):
    path = saved(tmp_path, 'text,codes\n"Seen\n```\ntoday",A\n```,B\n--,\n')
    assert read_corpus(path).texts == ["Seen\n```\ntoday", "```", "--"]


def test_gzip_is_told_from_the_file_and_not_from_its_name(tmp_path):
    assert contents(saved(tmp_path, gzip.compress(CLEAN.encode()), "packed.csv")) == ROWS
    assert contents(saved(tmp_path, CLEAN, "unpacked.csv.gz")) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("n.csv", b"id,text\na,fine\nb,SECRET caf\xe9\nc,caf\xc3\xa9\n", 3),
        ("n.tsv.gz", gzip.compress(b"id\ttext\na\tfine\nb\tSECRET caf\xe9\nc\tcaf\xc3\xa9\n"), 3),
        ("n.jsonl", b'{"id":"a","text":"fine"}\n{"id":"b","text":"SECRET \xe9"}\n{"id":"c","text":"caf\xc3\xa9"}', 2),
    ],
)
def test_a_bad_byte_spoils_its_own_row_and_names_its_line(tmp_path, name, content, line):
    good, bad, last = read_notes(saved(tmp_path, content, name), Layout())
    assert (good.text, bad.id, bad.text, last.text) == ("fine", "b", "", "café")
    assert f"line {line}: a byte is not in the expected encoding" in bad.error
    assert "SECRET" not in bad.error


def test_a_bad_byte_in_parquet_spoils_its_own_row(tmp_path):
    texts = pyarrow.array([b"caf\xe9", b"fine"]).view(pyarrow.string())
    pyarrow.parquet.write_table(pyarrow.table({"id": ["a", "b"], "text": texts}), tmp_path / "n.parquet")
    bad, good = read_notes(tmp_path / "n.parquet", Layout())
    assert (bad.id, "row 1" in bad.error, good.text) == ("a", True, "fine")


@pytest.mark.parametrize(
    ("number_format", "number", "shown"),
    [("00000", 7, "00007"), ("00", 1234, "1234"), ("000\\-00", 12, "000-12"), ('"MR"000', 7, "MR007"), ("0", 7, "7")],
)
def test_an_id_in_a_workbook_is_read_as_it_is_shown(tmp_path, caplog, number_format, number, shown):
    book = openpyxl.Workbook()
    book.active.append(["Another sheet"])
    sheet = book.create_sheet()
    for row in [("text", "id"), ("a", number), ("b", 8)]:
        sheet.append(row)
    sheet["B2"].number_format = book.active["B3"].number_format = number_format
    book.active["B3"] = 1
    book.save(tmp_path / "n.xlsx")
    assert [note.id for note in read_notes(tmp_path / "n.xlsx", Layout())] == [shown, "8"]
    assert not caplog.messages

    sheet["B2"].number_format = "00000.0"
    book.save(tmp_path / "n.xlsx")
    list(read_notes(tmp_path / "n.xlsx", Layout()))
    assert "without the leading zeros of their number format: B2" in caplog.text


def test_an_open_file_is_read_and_left_open(tmp_path):
    with saved(tmp_path, CLEAN).open("rb") as file:
        assert [row.text("id") for row in read_rows(tmp_path / "name.csv", ["id"], content=file)] == ["a", "b"]
        assert not file.closed
