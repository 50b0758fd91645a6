"""Whatever is done to a file, reading it gives a result or our own error. HICU_FUZZ_RUNS sets the number of tries."""

import gzip
import io
import os
import random
import tarfile
import zipfile
from contextlib import suppress

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from hicu import HicuError, read_corpus
from hicu.corpus.layout import Layout
from hicu.corpus.notes import read_notes
from hicu.datasets.files import read_download
from hicu.io.prediction_files import read_predictions

RUNS = int(os.environ.get("HICU_FUZZ_RUNS", 60))
PIECES = [
    *(bytes([byte]) for byte in b"\"',;|\t\r\n []{}<>&:-#0T\0\xff"),
    *b"null true 1e999 NaN [] {} [[1]] \\ud800 \xef\xbb\xbf id text codes spans 2024-01-01 &#0; 99999999999".split(),
    b"9" * 5000,
    b"[" * 2000,
]
CSV = b'id,line,text,codes,spans\na,1,"Two\nlines",A;B,"[{""code"":""A"",""start"":0,""end"":3}]"\nb,2,Fine,,\n'
JSON = (
    b'{"id": "a", "line": 1, "text": "Two", "codes": ["A"], "spans": [{"code": "A", "start": 0, "end": 3}]}\n'
    b'{"id": 2, "line": 2.5, "text": "x", "codes": "B", "suggestions": [{"code": "B", "score": 1}]}\n'
)
BRAT = b"T1\tX 0 3;4 9\tTwo lines\nE1\tX:T1\nN1\tReference E1 I:A\tx\n#1\tAnnotatorNotes T1\tB\nA1\tNegated T1\n"
XML = (
    b'<?xml version="1.0" encoding="utf-8"?><PubmedArticleSet><PubmedArticle><C><PMID>1</PMID><ArticleTitle>T'
    b'</ArticleTitle><MeshHeading><DescriptorName UI="D1"/></MeshHeading></C></PubmedArticle></PubmedArticleSet>'
)


def damaged(content, chance):
    for _ in range(chance.randint(1, 3)):
        at, removed = chance.randrange(len(content) + 1), chance.choice([0, 1, 1, 3, 9])
        piece = chance.choice([*PIECES, chance.randbytes(removed), chance.randbytes(removed), content[at // 2 : at]])
        content = content[:at] + piece + content[at + (len(piece) if chance.random() < 0.3 else removed) :]
    return content


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(parts):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in parts.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

    return written(write)


def tarred(file):
    with tarfile.open(fileobj=file, mode="w:xz") as archive:
        (member := tarfile.TarInfo("a.txt")).size = len(CSV)
        archive.addfile(member, io.BytesIO(CSV))


def workbook_parts():
    book = openpyxl.Workbook()
    for row in (["id", "line", "text", "codes"], ["a", 1, "Two", "A"], [2, 2.5, True, "B"]):
        book.active.append(row)
    with zipfile.ZipFile(io.BytesIO(written(book.save))) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.startswith("docProps")}


def files(name, chance):
    if name == "inside.xlsx":
        parts = workbook_parts()
        for part in chance.choices(["xl/worksheets/sheet1.xml"] * 4 + list(parts), k=RUNS):
            yield zipped(parts | {part: damaged(parts[part], chance)})
        return
    table = pyarrow.table({"id": ["a", "a"], "line": [1, 2], "text": ["Two", None], "codes": [["A"], []]})
    whole = {
        "a.csv": CSV,
        "a.tsv": CSV.replace(b",", b"\t"),
        "a.jsonl": JSON,
        "a.csv.gz": gzip.compress(CSV, mtime=0),
        "a.parquet": written(lambda file: pyarrow.parquet.write_table(table, file)),
        "a.xlsx": zipped(workbook_parts()),
        "a.xml": XML,
        "a.ann": BRAT,
        "a.zip": zipped({"a.txt": CSV}),
        "a.tar": written(tarred),
    }[name]
    yield from (damaged(whole, chance) for _ in range(RUNS))


@pytest.mark.parametrize(
    "name",
    ["a.csv", "a.tsv", "a.jsonl", "a.csv.gz", "a.parquet", "a.xlsx", "inside.xlsx", "a.xml", "a.ann", "a.zip", "a.tar"],
)
def test_a_damaged_file_gives_a_result_or_our_own_error(tmp_path, name):
    (tmp_path / "a.txt").write_bytes(b"Two\nlines")
    path, refused = tmp_path if name == "a.ann" else tmp_path / name, 0
    for content in files(name, random.Random(0)):
        (tmp_path / name).write_bytes(content)
        try:
            read_download(path, (".txt",)) if name in ("a.zip", "a.tar") else read_corpus(path, join="notes")
        except HicuError:
            refused += 1
        with suppress(HicuError):
            list(read_notes(path, Layout(join="lines", order_column="line"), ["codes"]))
        with suppress(HicuError):
            read_predictions(path)
    assert refused
