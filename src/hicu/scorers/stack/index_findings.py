"""What the alphabetic index finds in a batch of texts, as arrays with an entry for each finding."""

import numpy as np

from hicu.scorers.base import ScoredBatch
from hicu.scorers.terms.coding import NoteCoder


class IndexFindings:
    def __init__(self, untrained: ScoredBatch | None, coder: NoteCoder, shape: tuple[int, int]) -> None:
        """`untrained` is the answer with no training, where the code system has an index."""
        rows = []
        for text in range(shape[0]):
            for finding in untrained.findings(text) if untrained and untrained.findings else ():
                if (label := coder.column_of(finding.code)) is not None:
                    place = (text, label, *finding.span, finding.section, finding.context, len(finding.words))
                    rows.append((*place, finding.score, finding.prominence))
        table = np.array(rows, np.float64).reshape(-1, 9).T
        self.text, self.label, self.start, self.end, self.section, self.context, self.words = table[:7].astype(np.int64)
        self.fit, self.prominence = table[7:]
