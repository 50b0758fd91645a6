"""Write the benchmark corpora from the public downloads that docs/benchmarks.md lists.

python benchmarks/corpora.py DOWNLOADS [NAME...]
"""

import csv
import gzip
import json
import sys
from collections import defaultdict
from pathlib import Path

from running import DATA

from hicu import Corpus, Document
from hicu.datasets.codiesp import read_codiesp
from hicu.datasets.files import Imported
from hicu.datasets.pubtator import read_pubtator
from hicu.datasets.tac2017 import read_tac2017
from hicu.hierarchy.readers.medic import read_medic
from hicu.hierarchy.readers.mesh import above, table_descriptors

Nodes = list[tuple[str, str, str, str]]  # code, parents, title, synonyms


def codiesp(downloads: Path, name: str) -> tuple[Imported, Nodes]:
    return read_codiesp(downloads / "codiesp/codiesp_v4.tar.gz", english=name.endswith("en")), []


def medline(downloads: Path, name: str) -> tuple[Imported, Nodes]:
    """A heading's parent is the heading above its lowest tree number. The last digit of a PMID gives its split."""
    headings = list(table_descriptors(downloads / "mesh/mesh_id_label_mappings.tsv.gz"))
    by_number = {number: heading.code for heading in headings for number in heading.numbers}
    branch = "C" if name == "medline-disease" else ""
    nodes = []
    for code, title, synonyms, numbers in headings:
        lowest = min((number for number in numbers if number.startswith(branch)), default=None)
        if lowest is not None or not branch:
            nodes.append((code, by_number.get(above(lowest or ""), ""), title, "|".join(synonyms)))
    wanted, splits = {node[0] for node in nodes}, defaultdict(list)
    with gzip.open(downloads / "medline-mesh/pubmed20n0014.jsonl.gz", "rb") as file:
        for record in map(json.loads, file):
            document = Document(record["id"], record["text"], tuple(filter(wanted.__contains__, record["codes"])))
            if document.codes:
                splits[("test", "dev", "train")[min(int(document.id) % 10, 2)]].append(document)
    return Imported({split: Corpus(documents) for split, documents in splits.items()}), nodes


def tac(downloads: Path, name: str) -> tuple[Imported, Nodes]:
    """The terms in use, under an approximate organ class where one is known. tac-soc keeps only such terms."""
    imported = read_tac2017(downloads / "tac2017-adr/tac2017_adr.tar.gz")
    with (downloads / "meddra-soc/pt_soc.tsv").open(encoding="utf-8", newline="") as file:
        classes = {row["pt_code"]: row["soc_name"] for row in csv.DictReader(file, delimiter="\t")}
    codes = {title: f"SOC{number:02}" for number, title in enumerate(sorted(set(classes.values())), 1)}
    splits = {
        split: Corpus(d for d in corpus if name == "tac" or (len(d.codes) == 1 and d.codes[0] in classes))
        for split, corpus in imported.splits.items()
    }
    used = sorted({code for corpus in splits.values() for code in corpus.code_counts()})
    terms = [(code, codes.get(classes.get(code, ""), ""), imported.titles[code], "") for code in used]
    return Imported(splits), [(code, "", title, "") for title, code in codes.items()] + terms


def bc5cdr(downloads: Path, name: str) -> tuple[Imported, Nodes]:
    concepts = read_medic(downloads / "bc5cdr/CTD_diseases.tsv.gz").nodes.values()
    medic = [(node.code, "|".join(node.parents), node.title, "|".join(node.synonyms)) for node in concepts]
    return read_pubtator(downloads / "bc5cdr", abbreviations=name != "bc5cdr"), medic


CORPORA = {
    "codiesp-es": codiesp,
    "codiesp-en": codiesp,
    "medline": medline,
    "medline-disease": medline,
    "tac": tac,
    "tac-soc": tac,
    "bc5cdr": bc5cdr,
    "bc5cdr-abstracts": bc5cdr,
}


def write(downloads: Path, name: str, folder: Path) -> None:
    imported, nodes = CORPORA[name](downloads, name)
    imported.write(folder)
    if nodes:
        with (folder / "hierarchy.tsv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t").writerows([("code", "parent", "title", "synonyms"), *nodes])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for corpus_name in sys.argv[2:] or CORPORA:
        write(Path(sys.argv[1]), corpus_name, DATA / corpus_name)
