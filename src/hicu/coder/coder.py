"""What users load: raw text in, suggestions out."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from pathlib import Path

from hicu.coder.model import FittedModel
from hicu.coder.predictions import Prediction
from hicu.coder.saving import load_model, save_model
from hicu.coder.suggest import predict
from hicu.coder.synonyms import SynonymList, SynonymSource
from hicu.coder.untrained import built_in_model, built_in_name
from hicu.corpus.documents import Corpus
from hicu.corpus.encounter import ignored_values, parse_encounter
from hicu.corpus.notes import Note
from hicu.errors import HicuError, check_kind
from hicu.hierarchy.tree import Hierarchy

logger = logging.getLogger(__name__)

Word = str | Iterable[str | None] | None  # one for all texts, or one for each
Years = float | str | Iterable[float | str | None] | None
_MISSING = object()


class Coder:
    """A model. Get one from `hicu.train` or `Coder.load`."""

    def __init__(self, fitted: FittedModel) -> None:
        if not isinstance(fitted, FittedModel):
            raise HicuError("To open a model folder, call Coder.load(folder).")
        self._fitted = fitted

    @property
    def id(self) -> str:
        """The id that predictions carry and the model card explains."""
        return self._fitted.card.id

    @property
    def hierarchy(self) -> Hierarchy:
        return self._fitted.hierarchy

    @property
    def calibrated(self) -> bool:
        """Whether scores are probabilities. Only a model made without a corpus, and not certified, has others."""
        return self._fitted.calibrated

    def suggest(
        self,
        texts: Iterable[str],
        *,
        top: int = 10,
        min_confidence: float | Sequence[float] | None = None,
        assignable_only: bool | None = None,
        setting: Word = None,
        sex: Word = None,
        age: Years = None,
        split: bool = False,
        synonyms: SynonymSource | None = None,
        ancestors: bool = False,
    ) -> list[Prediction]:
        """A prediction for each text, in order, with its position as its id. `stream` explains the options."""
        predictions = self.stream(
            texts,
            top=top,
            min_confidence=min_confidence,
            assignable_only=assignable_only,
            setting=setting,
            sex=sex,
            age=age,
            split=split,
            synonyms=synonyms,
            ancestors=ancestors,
        )
        return list(predictions)

    def stream(
        self,
        texts: Iterable[str],
        *,
        top: int = 10,
        min_confidence: float | Sequence[float] | None = None,
        assignable_only: bool | None = None,
        setting: Word = None,
        sex: Word = None,
        age: Years = None,
        split: bool = False,
        synonyms: SynonymSource | None = None,
        ancestors: bool = False,
    ) -> Iterator[Prediction]:
        """Predictions one by one, holding only a batch of texts at a time.

        `top` is the length of each ranking. With `min_confidence`, the answer is the deepest codes that reach it; with
        several levels, the highest gives the answer and `tiers` says what each lower one adds. `assignable_only` takes
        the codes that are not assignable out of the answer, and leaves them in the ranking. None is the model's own
        default. `setting`, `sex` and `age` are each one value for all texts, or a list with one for each. `split`
        codes each event of a verbatim that has several. `synonyms`, a file or a dict of phrases and their codes, goes
        before the model. `ancestors` fills each suggestion's `path_scores`.
        """
        if isinstance(texts, str):
            raise HicuError("Give a list of texts, such as [text], not a single string.")
        if isinstance(texts, Mapping | Corpus | os.PathLike) or hasattr(texts, "columns"):
            raise HicuError(f'Give the texts, such as frame["text"] or corpus.texts, not a {type(texts).__name__}.')
        notes = _notes(texts, {"setting": setting, "sex": sex, "age": age})
        listed = None if synonyms is None else SynonymList.from_source(synonyms, self.hierarchy)
        pairs = predict(
            self._fitted, notes, top, min_confidence, assignable_only, split=split, synonyms=listed, ancestors=ancestors
        )
        return (prediction for _, prediction in pairs)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model folder. A model that is there already stays until the new one is whole."""
        save_model(self._fitted, Path(folder))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Coder":
        """Read a model folder. Nothing in it is run as code, and no file stays open.

        Where no folder has that name, a built-in code system's name, such as `icd10cm`, is its no-training model.
        """
        name = built_in_name(Path(folder))
        return cls(built_in_model(name) if name else load_model(Path(folder)))

    def __reduce__(self) -> tuple[Callable[..., "Coder"], tuple[dict[str, bytes]]]:
        """A pickle or a copy is made from the files of the folder, so no scorer has to be fit for either."""
        with tempfile.TemporaryDirectory() as private:
            folder = Path(private, "model")
            self.save(folder)
            files = {f.relative_to(folder).as_posix(): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
        return _from_files, (files,)


def _from_files(files: Mapping[str, bytes]) -> Coder:
    with tempfile.TemporaryDirectory() as private:
        for name, content in files.items():
            Path(private, name).parent.mkdir(parents=True, exist_ok=True)
            Path(private, name).write_bytes(content)
        return Coder.load(private)


def _notes(texts: Iterable[str], columns: Mapping[str, object]) -> Iterator[Note]:
    listed = {name: iter(v) for name, v in columns.items() if isinstance(v, Iterable) and not isinstance(v, str)}
    values = {name: listed.get(name) or repeat(value) for name, value in columns.items()}
    has_warned = False
    for position, text in enumerate(texts):
        cells = {name: next(column, _MISSING) for name, column in values.items()}
        _check_lengths([name for name, cell in cells.items() if cell is _MISSING])
        encounter, ignored = parse_encounter(**cells)
        if ignored and not has_warned:
            logger.warning("Text %s: %s.", position, ignored_values(ignored))
            has_warned = True
        if isinstance(text, str):
            yield Note(str(position), text, encounter=encounter)
        else:
            yield Note(str(position), error="The text is not a string.")
    _check_lengths([name for name, column in listed.items() if next(column, _MISSING) is not _MISSING])


def _check_lengths(uneven: list[str]) -> None:
    if uneven:
        raise HicuError(f"{uneven[0]} and the texts differ in length. Give one value for each text, or one for all.")


def model_of(coder: Coder) -> FittedModel:
    """The inside of a coder, for the rest of this package."""
    check_kind("coder", coder, Coder, "hicu.train or hicu.Coder.load")
    return coder._fitted
