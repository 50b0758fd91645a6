"""A listed problem with no site, such as "Arthritis", takes the one that its discussion or the complaint gives."""

from collections import Counter

from hicu.scorers.terms.lexicon import Fit
from hicu.scorers.terms.lookup.codebook import Codebook
from hicu.scorers.terms.lookup.elsewhere import NOT_SO
from hicu.scorers.terms.lookup.matches import SIDES, Match, matches
from hicu.scorers.terms.lookup.phrases import Joint, Phrase, positions
from hicu.scorers.terms.related import implications, plain_words, word_set
from hicu.text.reading import Reading, Section

OF_NO_SITE = ("L02.91", "L03.90", "M19.90", "M25.40", "M25.50", "M71.9", "M77.9", "T14.8", "T14.90")
_MAJORITY = 2  # the site must be named this many times as often as any other
_SIDE_REACH = 2  # words before the site
_LONGEST_DISCUSSION = 30  # statements


def lend_site(match: Match, statement: int, reading: Reading, codebook: Codebook) -> None:
    """Look the match up again with the site and its side, unless the note leaves that in doubt."""
    item = reading.statements[statement].item
    discussion = []
    for other in reading.statements[statement + 1 : statement + 1 + _LONGEST_DISCUSSION]:
        if not item or other.item != item or other.section != Section.ASSESSMENT:
            break
        discussion.append(other)
    site, side = _site_in(reading, [(other.first, other.end) for other in discussion])
    if not site and item <= 1:
        opening = reading.statements[:_LONGEST_DISCUSSION]
        site, side = _site_in(reading, [one[:2] for one in opening if one.section == Section.CHIEF_COMPLAINT])
    if not side:  # a passing "the knee" is too little
        return
    phrase = _extended(match, [site, side])
    needed = (1 << match.tokens.bit_count() + 1) - 1  # its own tokens, and the site
    candidates = [one for one in codebook.diseases.candidates(phrase) if one.tokens & needed == needed]
    sited = next(iter(matches(candidates, phrase, codebook)), None)
    if sited is not None:
        match.candidate.source, match.indexed = sited.candidate.source, sited.indexed
        match.stem, match.words = sited.stem, match.words | sited.words


def _site_in(reading: Reading, stretches: list[tuple[int, int]]) -> tuple[str, str]:
    """The site that some words chiefly speak of, and its side. Each is "" if there is none."""
    sites: Counter[str] = Counter()
    sides: dict[str, set[str]] = {}
    for first, end in stretches:
        for word in range(first, end):
            if int(reading.context[word]) & NOT_SO:
                continue
            for site in word_set("limb").intersection(plain_words(reading.folded[word])):
                sites[site] += 1
                sides.setdefault(site, set()).update(
                    SIDES.intersection(reading.folded[max(word - _SIDE_REACH, first) : word])
                )
    (site, most), (_, next_most) = [*sites.most_common(2), ("", 0), ("", 0)][:2]
    if not site or most < _MAJORITY * next_most:
        return "", ""
    return site, "bilateral" if "bilateral" in sides[site] else min(sides[site]) if len(sides[site]) == 1 else ""


def _extended(match: Match, words: list[str]) -> Phrase:
    """A phrase of the match's own tokens, followed by the words."""
    phrase = match.phrase
    senses = [phrase.senses[position] for position in positions(match.tokens)]
    for word in words:
        fits = dict.fromkeys(implications().get(word, ()), Fit.IMPLIED) | {word: Fit.EXACT}
        added = senses[0]._replace(form=word, plain=word, words=fits, is_unlisted=False)
        senses.append(added._replace(is_ordinary=False, is_nameless=False, is_modifier=word in SIDES))
    return Phrase(list(range(len(senses))), senses, [Joint.NONE] * len(senses), phrase.context)
