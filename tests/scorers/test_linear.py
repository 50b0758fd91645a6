import numpy as np
import pytest
from helpers import PARENTS, confusable_phrases, notes
from scipy import sparse
from scipy.special import log_softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from hicu.scorers.linear import naive_bayes, svc
from hicu.scorers.linear.features import Features
from hicu.text.tokens import stems
from hicu.utils.sparse import indicator, unit_rows


def matrices(corpus):
    return Features.learn(corpus.texts, "english")(corpus.texts), indicator((d.codes for d in corpus), list(PARENTS))


def test_features_of_notes_are_scikit_learns_tf_idf():
    texts = notes(30).texts
    expected = TfidfVectorizer(analyzer=lambda text: stems(text, "english"), sublinear_tf=True).fit_transform(texts)
    assert Features.learn(texts, "english")(texts).toarray() == pytest.approx(expected.toarray(), abs=1e-6)


def test_naive_bayes_for_one_code_is_scikit_learns():
    features, truth = matrices(confusable_phrases(80))
    ours = log_softmax(naive_bayes.fit_naive_bayes(features, truth, 0.1, single_label=True).margins(features), axis=1)
    assert ours == pytest.approx(
        MultinomialNB(alpha=0.1).fit(features, truth.indices).predict_log_proba(features), abs=1e-3
    )


def test_naive_bayes_for_many_codes_is_scikit_learns_for_each():
    features, truth = matrices(notes(60))
    ours = naive_bayes.fit_naive_bayes(features, truth, 0.1, single_label=False).margins(features)
    for label, has_it in enumerate(truth.toarray().T):
        expected = np.diff(MultinomialNB(alpha=0.1).fit(features, has_it).predict_log_proba(features))[:, 0]
        assert ours[:, label] == pytest.approx(expected, abs=1e-3)


def test_the_svc_is_scikit_learns_though_it_merges_repeated_rows_and_drops_small_weights():
    features, truth = matrices(confusable_phrases(300))
    weights, dense = svc.fit_svc(features, truth, 1.0, 0), features.toarray()
    expected = LinearSVC().fit(dense, truth.indices).decision_function(dense)
    assert weights.margins(features) == pytest.approx(expected, abs=0.15)
    assert weights.per_label.nnz < np.prod(weights.per_label.shape)


def test_worker_processes_give_the_same_weights(monkeypatch):
    features, truth = matrices(notes(40))
    alone = svc.fit_svc(features, truth, 1.0, 0)
    monkeypatch.setattr(svc, "_WORTH_WORKERS", 0)
    assert (svc.fit_svc(features, truth, 1.0, 0).per_label != alone.per_label).nnz == 0


def test_a_rare_label_fitted_on_a_sample_ranks_texts_as_one_fitted_on_all(monkeypatch):
    random = np.random.default_rng(0)
    words = random.random((3000, 400)) < 0.03
    truth = sparse.csr_array(words[:, :6] & (random.random((3000, 6)) < 0.4), dtype=np.float32)
    features = unit_rows(sparse.csr_array(words, dtype=np.float32))
    whole = svc.fit_svc(features, truth, 1.0, 0).margins(features)
    for name, value in {"_WORTH_SAMPLING": 0, "_NEAREST": 200, "_NEAREST_FOR_EACH": 10}.items():
        monkeypatch.setattr(svc, name, value)
    sampled = svc.fit_svc(features, truth, 1.0, 0).margins(features)
    assert not np.allclose(sampled, whole, atol=0.02)
    assert all(np.corrcoef(pair)[0, 1] > 0.95 for pair in zip(sampled.T, whole.T, strict=True))
