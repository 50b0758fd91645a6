import pickle

import numpy as np
import pandas
import pytest
from helpers import PARENTS, TITLES, TREE, notes, write_tree
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils import estimator_checks

import hicu

ONE, SEVERAL = notes(90, most_codes=1), notes(90)
CODES, LISTS = [document.codes[0].lower() for document in ONE], [list(document.codes) for document in SEVERAL]
COLUMNS = sorted(PARENTS, reverse=True)
BINARIZER = MultiLabelBinarizer(classes=COLUMNS)
MATRIX = BINARIZER.fit_transform(LISTS)


def estimator(**options):
    return hicu.Estimator(**{"hierarchy": TREE, "model": "nb"} | options)


@pytest.mark.parametrize(
    "check",
    [
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
    ],
)
def test_scikit_learns_checks_that_need_no_numeric_input_pass(check):
    getattr(estimator_checks, check)("Estimator", hicu.Estimator())
    assert is_classifier(hicu.Estimator())


def test_one_code_for_each_text_comes_back_in_the_spelling_of_y():
    fitted = estimator().fit(pandas.Series(ONE.texts, index=range(5, 95)), pandas.Series(CODES))
    texts = ["Has asthma.", "Has sepsis.", ""]
    chances = fitted.predict_proba(texts)
    assert list(fitted.predict(texts)) == ["l1", "s", max(CODES, key=CODES.count)]
    assert chances.sum(axis=1) == pytest.approx(1)
    assert list(pickle.loads(pickle.dumps(fitted)).predict(texts)) == list(fitted.classes_[chances.argmax(axis=1)])
    with pytest.raises(NotFittedError):
        clone(fitted).predict(texts)


@pytest.mark.parametrize(
    ("texts", "y", "options", "cv", "scoring"),
    [
        (ONE.texts, CODES, {}, 2, "f1_macro"),
        (ONE.texts, CODES, {"hierarchy": None}, 2, "roc_auc_ovr"),
        (SEVERAL.texts, MATRIX, {"codes": COLUMNS}, 2, "f1_micro"),
        (SEVERAL.texts, MATRIX, {"hierarchy": None}, 2, "average_precision"),
        (pandas.DataFrame({"text": SEVERAL.texts}), pandas.DataFrame(MATRIX, columns=COLUMNS), {}, 2, None),
        (SEVERAL.texts, LISTS, {}, KFold(2), None),
        (SEVERAL.texts, pandas.Series(map(set, LISTS)), {}, KFold(2), None),
    ],
)
def test_cross_validation_takes_every_form_of_y(texts, y, options, cv, scoring):
    assert min(cross_val_score(estimator(**options), texts, y, cv=cv, scoring=scoring, error_score="raise")) > 0.8


def test_probabilities_out_of_fold_have_a_column_for_each_code():
    codes = sorted(set(CODES))
    chances = cross_val_predict(estimator(codes=codes), ONE.texts, CODES, cv=2, method="predict_proba")
    assert [codes[at] for at in chances.argmax(axis=1)] == CODES


def test_a_grid_search_finds_the_setting_that_works(tmp_path):
    grid = {"settings": [{"single_label": True}, {"single_label": False}]}
    search = GridSearchCV(estimator(hierarchy=write_tree(tmp_path / "t.csv")), grid, cv=KFold(2), error_score="raise")
    search.fit(SEVERAL.texts, LISTS, patients=[document.patient for document in SEVERAL])
    assert search.best_params_ == {"settings": {"single_label": False}}
    assert sorted(search.predict(["Has asthma. Has sepsis."])[0]) == ["L1", "S"]


def test_lists_and_a_matrix_give_the_coders_own_answers_and_scikit_learns_micro_f1():
    test = notes(40, seed=5)
    gold = [document.codes[:1] for document in test]
    lists = estimator().fit(SEVERAL.texts, LISTS)
    matrix = estimator(codes=COLUMNS).fit(SEVERAL.texts, sparse.csr_array(MATRIX))
    predictions = lists.coder_.suggest(test.texts)
    answers = [list(prediction.codes) for prediction in predictions]
    assert list(lists.predict(test.texts)) == answers
    assert np.array_equal(matrix.predict(test.texts), BINARIZER.transform(answers))
    stated = {suggestion.code: suggestion.score for suggestion in predictions[0].suggestions}
    assert dict(zip(COLUMNS, matrix.predict_proba(test.texts)[0], strict=True)) == pytest.approx(stated, rel=1e-5)
    due = pytest.approx(f1_score(BINARIZER.transform(gold), BINARIZER.transform(answers), average="micro"))
    assert lists.score(test.texts, gold) == matrix.score(test.texts, BINARIZER.transform(gold)) == due


def test_a_column_with_no_example_can_still_be_answered_from_the_terminology():
    without = MATRIX * (np.array(COLUMNS) != "S")
    fitted = estimator(model="terms", codes=COLUMNS).fit(SEVERAL.texts, without)
    assert fitted.predict_proba([f"Has {TITLES['S']}."])[0].argmax() == COLUMNS.index("S")


@pytest.mark.parametrize(
    ("texts", "y", "options", "words"),
    [
        (SEVERAL.texts, MATRIX, {}, "codes are text"),
        (SEVERAL.texts, MATRIX, {"codes": COLUMNS[1:]}, "one for each column"),
        (SEVERAL.texts, MATRIX * 2, {"codes": COLUMNS}, "only 0 and 1"),
        (ONE.texts, [None, *CODES[1:]], {}, "missing values"),
        ([None, *ONE.texts[1:]], CODES, {}, "position 0"),
        ("Has asthma.", CODES, {}, "list or one column"),
        (ONE.texts, CODES[1:], {}, "inconsistent numbers"),
    ],
)
def test_bad_input_is_a_value_error_with_its_cause(texts, y, options, words):
    with pytest.raises(ValueError, match=words):
        estimator(**options).fit(texts, y)


@pytest.mark.parametrize("missing", [None, np.nan, pandas.NA])
def test_texts_with_no_patient_are_not_one_patients(missing):
    given, unknown = (estimator().fit(ONE.texts, CODES, patients=p) for p in ([missing] * len(CODES), None))
    assert np.array_equal(given.predict_proba(ONE.texts), unknown.predict_proba(ONE.texts))
