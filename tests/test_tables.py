import gzip
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from hicu import HicuError, read_corpus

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
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-12], "not a whole gzip"),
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
