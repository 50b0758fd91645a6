"""Synthetic notes, composed from ICD-10-CM titles and inclusion terms. They show the product; they measure nothing."""

import random
import re

from hicu.corpus.documents import Corpus, Document
from hicu.hierarchy.tree import Hierarchy

# fmt: off
_CATEGORIES = (
    "A09", "D50", "E03", "E66", "E78", "E86", "F32", "F41", "G47", "I10", "I20", "I25", "I48", "I50", "I95", "J01",
    "J18", "J44", "J45", "K21", "K29", "K35", "K59", "L40", "M54", "M81", "N17", "N18", "N20", "N39", "R05", "R06",
    "R07", "R11", "R42", "R50", "R51",
)
_PRESENT = (
    "Known {}.", "Admitted with {}.", "History is notable for {}.", "Findings are consistent with {}.",
    "Treatment was started for {}.", "Assessment: {}.", "The patient is followed for {}.", "Also has {}.",
)
_DENIED = ("Denies {}.", "No evidence of {}.", "Negative for {}.", "Family history of {}.")
_FILLER = (
    "Vital signs were stable.", "Medication was reviewed.", "Seen in clinic today.", "Follow-up in six weeks.",
    "Blood was taken for routine tests.", "Lives at home with a partner.", "The plan was discussed and agreed.",
)
# fmt: on
_ASIDES = re.compile(r"\s*(\([^)]*\)|\[[^\]]*\]|,? unspecified.*$|\bNOS\b|^Unspecified )")


def synthetic_notes(icd10cm: Hierarchy, number: int, seed: int) -> Corpus:
    """Notes of one to four conditions, with a long tail of rare codes. One seed's codes are those of any other."""
    codes = [code for code in icd10cm if code[:3] in _CATEGORIES and icd10cm[code].assignable and len(code) <= 6]
    codes = [code for code in codes if len(icd10cm[code].title) < 60 and "other" not in icd10cm[code].title.lower()]
    codes.sort(key=lambda code: len(_ASIDES.sub("", icd10cm[code].title)))  # plainer titles are commoner
    weights = [1 / (rank + 10) for rank in range(len(codes))]
    chance = random.Random(seed)

    def wording(code: str) -> str:
        terms = [icd10cm[code].title] * 2 + [term for term in icd10cm[code].synonyms if len(term) < 50]
        term = _ASIDES.sub("", chance.choice(terms)).strip()
        return term[:1].lower() + term[1:]

    def note(name: str) -> Document:
        denied, *present = {code[:3]: code for code in chance.choices(codes, weights, k=chance.randint(3, 5))}.values()
        sentences = [chance.choice(_PRESENT).format(wording(code)) for code in present]
        sentences += [chance.choice(_DENIED).format(wording(denied)), *chance.sample(_FILLER, 2)]
        return Document(name, " ".join(chance.sample(sentences, len(sentences))), tuple(present), patient=name)

    notes = (note(f"synthetic-{seed}-{position}") for position in range(2 * number))
    return Corpus([document for document in notes if document.codes][:number])
