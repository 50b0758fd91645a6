"""PubMed's XML, as NLM's baseline files and E-utilities give it: titles and abstracts with their MeSH headings."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from hicu.errors import HicuError, counted, some
from hicu.hierarchy.readers.parsing import xml_events
from hicu.io.tables import Row
from hicu.io.tables.header import lacking

logger = logging.getLogger(__name__)

_COLUMNS = ("id", "text", "codes", "major", "date")


def pubmed_rows(path: Path, required: Sequence[str], *, indexed_only: bool) -> Iterator[Row]:
    """A row for each article. One with no headings has not been indexed, which is not to say that none applies."""
    if absent := lacking(_COLUMNS, required):
        raise HicuError(f'{path}: PubMed XML has no column "{absent[0]}", only {some(_COLUMNS)}. Name one of those.')
    unindexed = 0
    for number, article in enumerate(_articles(path), 1):
        cells = _cells(article)
        if indexed_only and not cells["codes"]:
            unindexed += 1
        else:
            yield Row(f"{path}, article {number}", cells)
    if unindexed:
        logger.warning("%s: left out %s with no MeSH headings.", path, counted(unindexed, "article"))


def _articles(path: Path) -> Iterator[Element]:
    with closing(xml_events(path, "start", "end")) as events:
        _, root = next(events)
        if root.tag not in ("PubmedArticleSet", "PubmedArticle"):
            raise HicuError(f"{path}: this XML is not PubMed's. Give a PubmedArticleSet, or a table of notes.")
        for event, element in events:
            if event == "end" and element.tag in ("PubmedArticle", "PubmedBookArticle"):
                yield element
                root.clear()


def _cells(article: Element) -> dict[str, Any]:
    pmid = article.find("*/PMID")
    name, version = ("", "1") if pmid is None else ((pmid.text or "").strip(), pmid.get("Version", "1"))
    titles = article.findall(".//ArticleTitle") or article.findall(".//BookTitle")
    passages = ("".join(part.itertext()).strip() for part in [*titles, *article.iterfind(".//Abstract/AbstractText")])
    headings = [
        (descriptor.get("UI") or descriptor.text, any(part.get("MajorTopicYN") == "Y" for part in heading))
        for heading in article.iter("MeshHeading")
        for descriptor in heading.iterfind("DescriptorName")
    ]
    listed = article.find(".//PubMedPubDate[@PubStatus='pubmed']")
    return {
        "id": name if version == "1" else f"{name}.{version}",
        "text": " ".join(filter(None, passages)),
        "codes": [code for code, _ in headings],
        "major": [code for code, is_major in headings if is_major],
        "date": "" if listed is None else "-".join(listed.findtext(u, "1").zfill(2) for u in ("Year", "Month", "Day")),
    }
