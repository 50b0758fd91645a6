"""A scikit-learn classifier of raw texts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, check_random_state

from hicu.coder.coder import model_of
from hicu.corpus.documents import Corpus, Document
from hicu.corpus.labels import own_spellings
from hicu.errors import HicuError, counted
from hicu.hierarchy.load import load_hierarchy
from hicu.hierarchy.tree import Hierarchy
from hicu.io.tables import is_empty
from hicu.metrics.report import pair_f1
from hicu.tasks.train.job import train
from hicu.utils.sparse import Matrix, indicator, with_data

Source = str | os.PathLike[str]


class Estimator(ClassifierMixin, BaseEstimator):
    """`X` is a sequence of texts. `y` has a code for each, a list of codes for each, or is an indicator matrix.

    `hierarchy` is a Hierarchy or what `load_hierarchy` takes; with None, the codes are a flat list. `codes` names the
    columns of a matrix, or the whole numbers of `y`. `model`, `settings` and `random_state` go to `train`.

    After `fit`, `coder_` is the Coder and `classes_` names the columns of `predict_proba`.
    """

    def __init__(
        self,
        hierarchy: Hierarchy | Source | Sequence[Source] | None = None,
        *,
        model: str | None = None,
        settings: Mapping[str, Any] | None = None,
        codes: Sequence[str] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.hierarchy = hierarchy
        self.model = model
        self.settings = settings
        self.codes = codes
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any, patients: Iterable[Any] | None = None) -> Self:
        """`patients` keeps each one's texts on one side of the part that is held out to calibrate."""
        texts = _texts(X)
        form, classes, rows = _targets(y)
        owners = [""] * len(texts) if patients is None else ["" if is_empty(p) else p for p in map(str, patients)]
        check_consistent_length(texts, rows, owners)
        names = dict(zip(classes.tolist(), self._names(y, form, classes), strict=True))
        corpus = Corpus(
            Document(str(position), texts[position], tuple(names[label] for label in row), patient=owners[position])
            for position, row in enumerate(rows)
        )
        state = self.random_state
        seed = int(state if isinstance(state, int | np.integer) else check_random_state(state).randint(2**31 - 1))
        self.coder_ = train(corpus, self._tree(names.values()), model=self.model, settings=self.settings, seed=seed)
        self.classes_, self._form = classes, form
        self._spellings = [own_spellings(name, self.coder_.hierarchy) for name in names.values()]
        self._shares = indicator((document.codes for document in corpus), list(names.values())).mean(axis=0)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The calibrated probability of each class. With one code for each text, rows are scaled to sum to 1."""
        check_is_fitted(self)
        fitted = model_of(self.coder_)
        scores = fitted.scores(_texts(X))
        chances = np.minimum(self._by_class(with_data(scores, fitted.rule.probabilities(scores.data))), 1)
        if self._form != "one":
            return chances
        chances[~chances.any(axis=1)] = self._shares  # a text that says nothing of any class
        return chances / chances.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Any:
        """Answers in the form and spelling of `y`. Only lists can hold a code that is not among `classes_`."""
        check_is_fitted(self)
        if self._form == "one":
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        answers = [prediction.codes for prediction in self.coder_.stream(_texts(X), top=0)]
        if self._form == "matrix":
            return (self._by_class(indicator(answers, model_of(self.coder_).scorer.labels)) > 0).astype(np.int64)
        pairs = zip(self.classes_.tolist(), self._spellings, strict=True)
        spelt = {codes[0]: label for label, codes in pairs if len(codes) == 1}
        return np.fromiter(([spelt.get(code, code) for code in answer] for answer in answers), object, len(answers))

    def score(self, X: Any, y: Any) -> float:
        """Micro-F1, which with one code for each text is accuracy."""
        check_is_fitted(self)
        form, _, gold = _targets(y)
        _, _, answers = _targets(self.predict(X))
        if (form == "matrix") != (self._form == "matrix"):
            raise HicuError("y is not in the form that fit was given. Use an indicator matrix for both or for neither.")
        check_consistent_length(gold, answers)
        if self._form == "lists":
            hierarchy = self.coder_.hierarchy
            gold, answers = (
                [[code for cell in row for code in own_spellings(cell, hierarchy)] for row in side]
                for side in (gold, answers)
            )
        return float(pair_f1(gold, answers))

    def _by_class(self, by_label: Matrix) -> np.ndarray:
        columns = indicator(self._spellings, model_of(self.coder_).scorer.labels)
        return (by_label @ columns.T).toarray().astype(np.float64)

    def _names(self, y: Any, form: str, classes: np.ndarray) -> list[str]:
        """The code of each class."""
        labels = classes.tolist()
        if all(isinstance(label, str) for label in labels):
            return labels
        names = getattr(y, "columns", None) if self.codes is None else self.codes
        if names is None or not all(isinstance(name, str) for name in names):
            if self.hierarchy is None and self.codes is None:
                return list(map(str, labels))
            raise HicuError(
                "y holds numbers, and codes are text (0389 is not 389). Give the codes as strings, or name the columns "
                "or numbers of y with codes=[...], such as the classes_ of the encoder that made it."
            )
        names = list(map(str, names))
        if not set(labels) <= set(range(len(names))) or (form == "matrix" and len(names) != len(labels)):
            raise HicuError(f"codes has {counted(len(names), 'name')}. Give one for each column or number of y.")
        return [names[int(label)] for label in labels]

    def _tree(self, codes: Iterable[str]) -> Hierarchy:
        given = self.hierarchy
        if given is None:
            return Hierarchy.from_parents(dict.fromkeys(codes))
        if isinstance(given, Hierarchy):
            return given
        return load_hierarchy(given) if isinstance(given, str | os.PathLike) else load_hierarchy(*given)


def _texts(X: Any) -> list[str]:
    cells = np.asarray(X, dtype=object)
    if not cells.size or cells.ndim == 0 or cells.shape[1:] not in ((), (1,)):
        raise HicuError("X must be a list or one column of raw texts, with at least one text in it.")
    texts = cells.ravel().tolist()
    if wrong := [position for position, text in enumerate(texts) if not isinstance(text, str)]:
        raise HicuError(f"X, position {wrong[0]}: the text is not a string. Give raw texts, with no missing values.")
    return texts


def _targets(y: Any) -> tuple[str, np.ndarray, list[list[Any]]]:
    """The form of `y` ("one", "lists" or "matrix"), its classes, and the classes of each text."""
    cells = np.asarray(y.toarray() if sparse.issparse(y) else y, dtype=None if hasattr(y, "shape") else object)
    if cells.ndim == 2 and cells.size and not isinstance(cells[0, 0], str):
        if not ((cells == 0) | (cells == 1)).all():
            raise HicuError('y: an indicator matrix holds only 0 and 1, and codes are strings, such as "0389".')
        return "matrix", np.arange(cells.shape[1]), [np.flatnonzero(row).tolist() for row in cells]
    if cells.ndim not in (1, 2):
        raise HicuError("y must have a code or a list of codes for each text, or be an indicator matrix.")
    several = [isinstance(row, list | tuple | set | frozenset | np.ndarray) for row in cells]
    rows = [_row(row) if is_list else [row] for row, is_list in zip(cells.tolist(), several, strict=True)]
    labels = {label for row in rows for label in row}
    is_text = all(isinstance(label, str) for label in labels)
    if not is_text and (any(several) or not all(isinstance(label, int | np.integer) for label in labels)):
        raise HicuError('y: codes must be strings, such as "0389", with no missing values.')
    return "lists" if any(several) else "one", np.array(sorted(labels), object if is_text else None), rows


def _row(codes: Iterable[Any]) -> list[Any]:
    """A set has no order of its own, and a run must repeat."""
    return sorted(codes, key=str) if isinstance(codes, set | frozenset) else list(codes)
