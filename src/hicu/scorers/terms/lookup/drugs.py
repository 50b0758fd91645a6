"""Poisonings, adverse effects and underdosing, through the table of drugs (Official Guidelines I.C.19.e)."""

import re
from collections.abc import Callable

from hicu.hierarchy.alphabetic_index import TABLE_COLUMNS
from hicu.scorers.terms.lexicon import Fit
from hicu.scorers.terms.lookup.candidate import Candidate
from hicu.scorers.terms.lookup.choice import winners
from hicu.scorers.terms.lookup.codebook import Codebook
from hicu.scorers.terms.lookup.phrases import Phrase, positions, spaced
from hicu.scorers.terms.related import plain_words, word_set

DRUG_CODES = ("T36", "T66")  # from the first, and before the second
_POISONING = re.compile(
    r" (?:overdos\w+|poison(?:ing|ed)|ingest(?:ion|ed)|swallowed|toxic effects?"
    r"|too (?:much|many)|double dose|took extra)\b"
)
_INTENTS = {
    "accidental": re.compile(r" (?:accident\w*|unintention\w*|inadvertent\w*|by mistake)\b"),
    "self-harm": re.compile(r" (?:intention\w*|deliberate\w*|suicid\w*|self harm|on purpose|(?:kill|harm) h\w+self)\b"),
    "assault": re.compile(r" (?:assault\w*|homicid\w*)\b"),
    "undetermined": re.compile(r" (?:undetermined|intent (?:is )?(?:unknown|unclear))\b"),
}
_UNDERDOSING = re.compile(
    r" (?:under ?dos\w+|r[au]n out|ration(?:s|ing)|skip(?:s|ped|ping)|missed (?:\w+ ){0,3}doses?"
    r"|(?:not|stopped|quit) (?:been )?taking|non ?(?:complian|adheren)\w+"
    r"|(?:taking|takes|took) (?:only )?(?:half|less)|less than prescribed)\b"
)
_ADVERSE = re.compile(r" (?:adverse|side effects?|as (?:prescribed|directed)|drug (?:reaction|rash|eruption))\b")
_CAUSES = "due to|secondary to|caused by|induced by|from|attributed to|related to|reaction to"
_CAUSE_BEFORE = re.compile(f" (?:{_CAUSES})$")
_CAUSE_AFTER = frozenset({"induced", "related", "associated", "toxicity"})
_CAUSE = re.compile(f" (?:{'|'.join([_CAUSES, *sorted(_CAUSE_AFTER)])})")
_BEFORE_A_DRUG = frozenset(["his", "her", "their", "the", "a", "an", "new", "recent", "chronic", "daily", "prescribed"])
_BEFORE_A_DRUG |= {"high", "dose", "oral", "long", "term"}
_CAUSE_REACH = 5  # words before a drug's name
_DRUG_INDUCED = plain_words("drug induced")


def drug_findings(
    phrase: Phrase, codebook: Codebook, *, statement: str, note: Callable[[], str], word_of: Callable[[int], int]
) -> list[Candidate]:
    """`statement` and `note` are folded words, each after a space, and `word_of` a token's place in the statement.

    A drug that has had an adverse effect then also stands for "drug-induced" in the phrase.
    """
    if _POISONING.search(statement):
        intents = (intent for words in (statement, note()) for intent, cue in _INTENTS.items() if cue.search(words))
        return _substances(phrase, codebook, next(intents, "accidental"))
    if _UNDERDOSING.search(statement):
        return _substances(phrase, codebook, "underdosing")
    if not _ADVERSE.search(statement) and not _CAUSE.search(statement):
        return []
    words = statement.split()
    found = [
        candidate
        for candidate in _substances(phrase, codebook, "adverse effect")
        if _is_cause(candidate, phrase, words, word_of) or _ADVERSE.search(statement)
    ]
    for candidate in found:
        for word in _DRUG_INDUCED:
            phrase.add(word, candidate.head, Fit.IMPLIED)
    return found


def _substances(phrase: Phrase, codebook: Codebook, column: str) -> list[Candidate]:
    candidates = codebook.drugs.candidates(phrase, TABLE_COLUMNS["drugs"].index(column))
    ordinary = phrase.having(word_set("no substance"))
    named = winners([candidate for candidate in candidates if candidate.tokens & ~ordinary], phrase)
    return [candidate for candidate in named if not candidate.gaps]


def _is_cause(candidate: Candidate, phrase: Phrase, words: list[str], word_of: Callable[[int], int]) -> bool:
    places = [word_of(position) for position in positions(candidate.covered)]
    if _CAUSE_AFTER.intersection(words[places[-1] + 1 : places[-1] + 2]):
        return True
    before = [word for word in words[max(places[0] - _CAUSE_REACH, 0) : places[0]] if word not in _BEFORE_A_DRUG]
    later = phrase.segments_of(candidate.tokens) >> candidate.covered.bit_length() << candidate.covered.bit_length()
    names_something_else = later & -later & phrase.having(word_set("after a substance"))
    return bool(_CAUSE_BEFORE.search(spaced(before))) and not names_something_else
