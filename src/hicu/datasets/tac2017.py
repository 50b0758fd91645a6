"""TAC 2017: adverse reactions in drug labels, coded to MedDRA preferred terms (Demner-Fushman et al. 2018)."""

import logging
from pathlib import Path, PurePosixPath

from defusedxml import DefusedXmlException, ElementTree

from hicu.corpus.documents import Corpus, Document
from hicu.datasets.files import Imported, read_download
from hicu.errors import HicuError, counted

logger = logging.getLogger(__name__)


def read_tac2017(source: Path) -> Imported:
    """`gold_xml` is the test set, and every tenth drug of `train_xml` the dev set."""
    files = {PurePosixPath(name): text for name, text in read_download(source, (".xml",)).items()}
    training = [name for name in files if name.parent.name == "train_xml"]
    split_of = {name: "test" for name in files if name.parent.name == "gold_xml"}
    split_of |= {name: "dev" if position % 10 == 1 else "train" for position, name in enumerate(training)}
    splits: dict[str, list[Document]] = {}
    titles: dict[str, str] = {}
    uncoded = 0
    for name, split in split_of.items():
        try:
            label = ElementTree.fromstring(files[name])
        except (ElementTree.ParseError, DefusedXmlException):
            raise HicuError(f"{source}: {name} is not well-formed XML. Download it again.") from None
        for reaction in label.iter("Reaction"):
            terms = {code: term.get("meddra_pt", "") for term in reaction if (code := term.get("meddra_pt_id"))}
            titles |= terms
            uncoded += not terms
            if terms:
                document = Document(f"{name.stem}-{reaction.get('id')}", reaction.get("str", ""), tuple(sorted(terms)))
                splits.setdefault(split, []).append(document)
    if not splits:
        raise HicuError(
            f"{source}: no coded drug labels in a train_xml or gold_xml folder. Give the TAC 2017 download."
        )
    if uncoded:
        logger.warning("Left out %s that the corpus maps to no term.", counted(uncoded, "reaction"))
    return Imported({split: Corpus(documents) for split, documents in splits.items()}, titles)
