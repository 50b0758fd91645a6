"""What the members learn that carries over to codes with no example."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import hicu
from hicu.coder.coder import model_of
from hicu.scorers.stack.features import extract_features
from hicu.scorers.stack.members.base import Proposer
from hicu.scorers.stack.members.surroundings import _PENALTY, _fit_logistic
from hicu.scorers.stack.observation import Observation
from hicu.utils.sparse import Matrix

SITES = ["kidney", "liver", "lung", "skin", "bone", "eye", "ear", "spleen", "tongue", "knee", "hip", "thyroid"]


def features(coder, folder, text, code):
    """Of one candidate, after saving and loading."""
    coder.save(folder)
    ensemble = model_of(hicu.Coder.load(folder)).scorer.ensemble
    resources = ensemble.resources
    seen = Observation([text], ensemble.coder, resources.matcher.links)
    proposers = [member for member in ensemble.members.values() if isinstance(member, Proposer)]
    candidates, _ = extract_features(seen, proposers, resources)
    row = candidates.label.tolist().index(resources.labels.index(code))
    return {name: values[row] for name, values in candidates.columns.items()}


def hierarchy(*kinds):
    titles = {f"{site}-{kind}": f"{site} {kind}" for site in SITES for kind in kinds}
    return hicu.Hierarchy.from_parents(dict.fromkeys(titles), titles)


def test_a_rewording_learnt_on_some_codes_serves_another(tmp_path):
    corpus = hicu.Corpus(hicu.Document(site, f"{site} mishap", [f"{site}-injury"]) for site in SITES[1:])
    coder = hicu.train(corpus, hierarchy("injury", "cyst"))

    injury, cyst = (features(coder, tmp_path / kind, "kidney mishap", f"kidney-{kind}") for kind in ("injury", "cyst"))

    assert injury["reworded_gaps"] < 0.3  # the title's words that the phrase does not lead one to expect
    assert cyst["reworded_gaps"] == pytest.approx(1, abs=0.05)


def test_a_word_that_cancels_some_codes_counts_against_another(tmp_path):
    def note(coded, passed_over):
        return f"Seen in the clinic again this morning. Genuine {coded} cyst. Textbook {passed_over} cyst."

    pairs = [(one, other) for one in SITES[2:] for other in SITES[2:] if one != other]
    corpus = hicu.Corpus(
        hicu.Document(f"{one}-{other}", note(one, other), [f"{one}-cyst"]) for one, other in pairs[::2]
    )
    coder = hicu.train(corpus, hierarchy("cyst"), settings={"single_label": False})

    coded, passed_over = (features(coder, tmp_path / site, note(*SITES[:2]), f"{site}-cyst") for site in SITES[:2])

    assert coded["best_mention"] > 0.5 > passed_over["best_mention"]


def test_the_logistic_model_is_scikit_learns():
    random = np.random.default_rng(0)
    inputs = (random.random((400, 30)) < np.linspace(0.01, 0.5, 30)).astype(np.float32)
    right = (inputs @ random.normal(size=30) + random.normal(size=400) > 0).astype(np.float32)
    expected = LogisticRegression(C=1 / _PENALTY, fit_intercept=False, tol=1e-8).fit(inputs, right).coef_[0]

    assert _fit_logistic(Matrix(inputs), right) == pytest.approx(expected, abs=0.01)
