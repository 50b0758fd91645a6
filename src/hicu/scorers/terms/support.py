"""How well a text supports each mention, judged without any training."""

from typing import NamedTuple

import numpy as np

from hicu.scorers.terms.matcher import Matcher
from hicu.scorers.terms.mentions import Mentions
from hicu.scorers.terms.wording import Trait
from hicu.utils.sparse import group_max

# Chosen on the dev sets of CodiEsp, BC5CDR and TAC 2017.
_PREFERENCE = {Trait.OTHER: 0.6, Trait.LOOSE: 0.75, Trait.INHERITED: 0.9}
_SYNONYM = 0.9
_HEADING = 0.65  # a code that cannot be assigned
_OUTBID = 0.5  # a mention that is not the best account of any of its words
_PARTIAL_POWER = 4  # half of a term is worth a sixteenth of it
_DOMINANCE_POWER = 1.5
_TELLING_WEIGHT = 0.35  # a term of less idf than this says little
_CLAUSE_SHARE = 0.3  # of the score, which depends on how much of its clause the term explains
_TIE_BREAK = 1e-5  # for each letter of the title: the plainer wins a tie


class Support(NamedTuple):
    score: np.ndarray  # from 0 to 1
    dominance: np.ndarray  # 1 if no other mention accounts better for its words


def support(mentions: Mentions, matcher: Matcher, usable: np.ndarray | float = 1.0) -> Support:
    """Mentions compete for words. A longer term beats one inside it, and a whole term beats a more specific one that
    is only partly there. A mention that is not `usable` scores 0 and takes no part."""
    index, term = matcher.index, mentions.term
    label = index.label[term]
    preference = usable * np.where(matcher.assignable[label], 1.0, _HEADING)
    preference *= np.where(index.has(Trait.TITLE | Trait.LEARNT, term), 1.0, _SYNONYM)
    for trait, factor in _PREFERENCE.items():
        preference *= np.where(index.has(trait, term), factor, 1.0)
    quality = preference * mentions.near**_PARTIAL_POWER

    claim = quality * index.weight[term] * (1 - _TIE_BREAK * matcher.title_length[label])
    strongest = group_max(mentions.of_token, claim[mentions.of_mention], mentions.of_token.max(initial=0) + 1)
    held = claim[mentions.of_mention] / np.maximum(strongest[mentions.of_token], 1e-12)
    dominance = np.bincount(mentions.of_mention, held * mentions.of_share, len(term)) / mentions.near
    winners = np.bincount(mentions.of_token, held >= 1)[mentions.of_token]  # several, where codes share a term
    wins = group_max(mentions.of_mention, (held >= 1) / np.sqrt(np.maximum(winners, 1)), len(term))

    telling = 1 - np.exp(-index.weight[term] / _TELLING_WEIGHT)
    in_clause = 1 - _CLAUSE_SHARE + _CLAUSE_SHARE * mentions.explains
    score = quality * telling * dominance**_DOMINANCE_POWER * np.maximum(wins, _OUTBID) * in_clause
    return Support(score, dominance)
