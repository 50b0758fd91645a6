import pytest
from hypothesis import given, strategies

from hicu import Corpus, Document, HicuError
from hicu.corpus.splits import check_apart, folds, hold_out


def of_patients(patients, prefix=""):
    return Corpus(Document(f"{prefix}{at}", "same text", patient=name) for at, name in enumerate(patients))


@given(strategies.lists(strategies.sampled_from("abcdef"), max_size=30), strategies.integers(0, 9))
def test_no_split_puts_a_patient_on_both_sides_or_loses_a_document(patients, seed):
    corpus = of_patients(["x", "y", *patients])
    in_folds = folds(corpus, 3, seed)
    for fit_on, held in [hold_out(corpus, 0.2, seed), *in_folds]:
        assert fit_on and held and sorted(fit_on + held) == list(range(len(corpus)))
        assert {corpus[at].patient for at in fit_on}.isdisjoint(corpus[at].patient for at in held)
    assert sorted(at for _, held in in_folds for at in held) == list(range(len(corpus)))


def test_the_latest_dates_are_held_out_on_request_and_a_vague_date_is_refused():
    corpus = Corpus(Document(str(day), "x", date=f"2024-01-{day:02}") for day in (9, 30, 1, 2, 3))
    assert hold_out(corpus, 0.4, 0, latest=True) == ([2, 3, 4], [0, 1])
    with pytest.raises(HicuError, match="01/02/2024"):
        hold_out(Corpus([*corpus, Document("z", "x", date="01/02/2024")]), 0.4, 0, latest=True)


def test_a_patient_on_both_sides_is_refused():
    with pytest.raises(HicuError, match='1 patient in both the training and the dev set: "b"'):
        check_apart(of_patients("ab"), of_patients("bc", "dev"))


def test_missing_patients_and_repeated_texts_are_warned_of(caplog):
    check_apart(of_patients(["", ""]), of_patients([""], "dev"))
    assert "Without patient ids" in caplog.text
    assert "1 text of 1 in dev" in caplog.text


@pytest.mark.parametrize("latest", [False, True])
@pytest.mark.parametrize("coded", [2, 30])
def test_both_sides_of_a_hold_out_have_codes(latest, coded):
    corpus = Corpus(Document(str(n), "text", ["A"][: n < coded], date=f"{1960 + n}-01-01") for n in range(60))
    for seed in range(200):
        rest, held = hold_out(corpus, 0.1, seed, latest=latest)
        assert corpus.subset(rest).code_counts()
        assert corpus.subset(held).code_counts()
        assert max(rest) < min(held) if latest else len(held) in (6, 7, 8)
