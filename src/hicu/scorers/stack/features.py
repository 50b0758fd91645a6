"""Gather the proposers' candidates for a batch of texts, and their features. No feature names a code."""

from collections.abc import Iterable

import numpy as np

from hicu.scorers.stack.candidates import Candidates
from hicu.scorers.stack.members.base import Opinion, Proposer
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.resources import Resources
from hicu.utils.sparse import distinct


def extract_features(
    seen: Observation, proposers: Iterable[Proposer], resources: Resources
) -> tuple[Candidates, list[Opinion]]:
    vectors = resources.vocabulary.vectors(seen.summary.bag)
    opinions = [member.examine(seen, vectors) for member in proposers]
    proposals = [keys for opinion in opinions for keys in opinion.proposals]
    candidates = Candidates(distinct(np.concatenate(proposals)), resources.ancestry)
    for opinion in opinions:
        columns = opinion.columns(candidates)
        if taken := columns.keys() & candidates.columns.keys():
            raise ValueError(f"Two members of the stack give the features {sorted(taken)}.")
        candidates.columns |= columns
    return candidates, opinions
