from helpers import FILLER, TREE

import hicu
from hicu.scorers import long_notes
from hicu.scorers.terms import scorer


def test_a_very_long_note_is_read_to_its_end_in_parts(monkeypatch):
    coder = hicu.train(None, TREE)
    text = "Has asthma. No angina. " + f"{' '.join(FILLER[:5])}. " * 40 + "Has sepsis."
    monkeypatch.setattr(long_notes, "LONGEST_PART", 150)
    monkeypatch.setattr(scorer, "_LONGEST_WHOLE", 300)
    lengths = []
    read = scorer.NoteCoder.read
    monkeypatch.setattr(
        scorer.NoteCoder, "read", lambda self, texts: lengths.extend(map(len, texts)) or read(self, texts)
    )

    (long,) = coder.suggest([text])

    assert max(lengths) <= 150
    evidence = {s.code: text[slice(*s.evidence[0])] for s in long.suggestions if s.code in long.codes}
    assert evidence == {"L1": "asthma", "S": "sepsis"}
