"""PubTator files, such as BC5CDR and NCBI Disease: abstracts with coded mentions."""

import logging
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from hicu.corpus.documents import CodedSpan, Corpus, Document
from hicu.datasets.files import Imported
from hicu.errors import HicuError, counted, some
from hicu.io.tables import open_text, reading
from hicu.text.abbreviations import definitions, expanded

logger = logging.getLogger(__name__)

_PASSAGE = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.DOTALL)
_SPLIT_WORDS = {"train": "train", "dev": "dev", "valid": "dev", "test": "test"}


@dataclass
class _Article:
    passages: dict[str, str] = field(default_factory=dict)
    mentions: dict[tuple[int, int], tuple[str, list[str]]] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return " ".join(self.passages[part] for part in "ta" if part in self.passages)


def read_pubtator(
    source: Path, *, documents: bool = False, abbreviations: bool = False, types: tuple[str, ...] = ("Disease",)
) -> Imported:
    """A row for each mention, or for each whole document. Files are split by the train, dev or test in their names.

    With `abbreviations`, a mention has those that its abstract defines written out.
    """
    files = [source]
    if source.is_dir():
        files = sorted(f for f in source.iterdir() if re.search(r"\.(txt|pubtator)(\.gz)?$", f.name.lower()))
        if any(map(_split, files)) and (others := [file.name for file in files if not _split(file)]):
            logger.warning("%s: left out %s, with no train, dev or test in the name.", source, some(others))
            files = list(filter(_split, files))
    if not files:
        raise HicuError(f"{source}: no .txt or .pubtator file. Give a PubTator file, or a folder of them.")
    splits: dict[str, list[Document]] = defaultdict(list)
    for file in files:
        for name, article in _articles(file, {kind.casefold() for kind in types}).items():
            splits[_split(file) or "corpus"] += (
                [_whole(name, article)] if documents else _mentions(name, article, abbreviations)
            )
    return Imported({split: Corpus(rows) for split, rows in splits.items()})


def _split(file: Path) -> str | None:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z][a-z]+|[a-z]+", re.sub(r"([A-Z]{2,})([a-z]{3})", r"\1_\2", file.name))
    return next(
        (split for start, split in _SPLIT_WORDS.items() for word in words if word.lower().startswith(start)), None
    )


def _whole(name: str, article: _Article) -> Document:
    spans = tuple(CodedSpan(code, *place) for place, (_, codes) in article.mentions.items() for code in codes)
    return Document(name, article.text, tuple(span.code for span in spans), spans=spans)


def _mentions(name: str, article: _Article, abbreviations: bool) -> list[Document]:
    """The article stands as the patient, so that its mentions stay on one side of any split."""
    defined = definitions(article.text) if abbreviations else {}
    return [
        Document(f"{name}-{start}-{end}", expanded(text, defined), tuple(codes), patient=name)
        for (start, end), (text, codes) in article.mentions.items()
    ]


def _articles(file: Path, types: set[str]) -> dict[str, _Article]:
    articles: dict[str, _Article] = defaultdict(_Article)
    left_out: Counter[str] = Counter()
    with reading(file), open_text(file) as lines:
        for number, line in enumerate(lines, 1):
            cells = [cell.strip() for cell in line.rstrip("\r\n").split("\t")]
            if passage := _PASSAGE.fullmatch(line.rstrip("\r\n")):
                articles[passage[1]].passages[passage[2]] = passage[3]
            elif len(cells) >= 5 and cells[1].isdecimal() and cells[2].isdecimal():
                name, start, end, text, kind = cells[:5]
                if not int(start) < int(end) <= len(articles[name].text):
                    raise HicuError(f"{file}, line {number}: the offsets lie outside the title and abstract above.")
                codes = [code for code in re.split(r"[|+,;\s]+", "".join(cells[5:6])) if code not in ("", "-", "-1")]
                if kind.casefold() in types and codes:
                    articles[name].mentions.setdefault((int(start), int(end)), (text, []))[1].extend(codes)
                else:
                    left_out["with no code" if kind.casefold() in types else f"of type {kind}"] += 1
            elif line.strip() and not (len(cells) >= 4 and not cells[1].isdecimal()):  # that would be a relation
                raise HicuError(f"{file}, line {number}: this is no PubTator title, abstract, mention or relation.")
    reasons = some((f"{counted(count, 'mention')} {reason}" for reason, count in left_out.items()), 10)
    if not any(article.mentions for article in articles.values()):
        raise HicuError(f"{file}: no coded mention of the type asked for ({reasons or 'none at all'}). See --type.")
    if left_out:
        logger.warning("%s: left out %s.", file.name, reasons)
    return articles
