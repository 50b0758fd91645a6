"""Code the notes of a Spark DataFrame."""

import hashlib
import os
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hicu.coder.coder import Coder, model_of
from hicu.coder.suggest import predict
from hicu.coder.synonyms import SynonymList, SynonymSource
from hicu.corpus import encounter
from hicu.corpus.notes import Note
from hicu.errors import HicuError, import_extra, some
from hicu.hierarchy.releases import ReleaseCheck
from hicu.io.tables import column_key
from hicu.io.tables.parquet import column_values
from hicu.io.writers import Column, arrow_schema, record_batch
from hicu.tasks.predict.formats.base import CarriedNames
from hicu.tasks.predict.formats.nested import line_columns
from hicu.utils.memory import lasting_objects

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

__all__ = ["code"]

_ROWS_AT_ONCE = 2048  # of Spark's batch, whose predictions are held together
_loaded: dict[str, Coder] = {}  # in a worker: the latest model, by its digest


def code(
    frame: "DataFrame",
    model: Coder | str | os.PathLike[str],
    text_column: str = "text",
    *,
    top: int = 10,
    min_confidence: float | Sequence[float] | None = None,
    assignable_only: bool | None = None,
    setting: encounter.Setting | None = None,
    split: bool = False,
    synonyms: SynonymSource | None = None,
) -> "DataFrame":
    """The frame with the columns of `hicu predict --format nested` added, bar `id`.

    `model` is a `Coder`, or a folder or built-in name that the driver can read. It travels with the job, so workers
    need hicu installed but no shared disk. The columns `setting`, `sex` and `age` are read where the frame has them. A
    row that cannot be coded gets the status `error`. The options are those of `hicu predict`.
    """
    types = import_extra("pyspark.sql.types", "spark")
    if not hasattr(frame, "mapInArrow"):
        raise HicuError(f"frame must be a Spark DataFrame, not a {type(frame).__name__}. For texts, use Coder.suggest.")
    keys = list(map(column_key, frame.columns))
    if column_key(text_column) not in keys:
        raise HicuError(f'No column named "{text_column}", only {some(frame.columns, 12)}. Name it with text_column.')
    text_position = keys.index(column_key(text_column))
    text_type = frame.schema[text_position].dataType
    if not isinstance(text_type, types.StringType | types.VarcharType | types.CharType | types.BinaryType):
        raise HicuError(f'The column "{text_column}" holds {text_type.simpleString()}. Give a column of strings.')
    added = [column for column in line_columns() if column.name != "id"]
    later_names = CarriedNames(frame.columns).last
    added_names = [later_names.get(column.name, column.name) for column in added]
    if clashes := [name for name in added_names if name in keys]:
        raise HicuError(f"Predictions have their own {some(clashes)}. Rename yours first, with withColumnRenamed.")
    default, ignored = encounter.parse_encounter(setting)
    if ignored:
        raise HicuError('setting is "outpatient" or "inpatient".')

    encounter_positions = {
        name: keys.index(name)
        for name in encounter.COLUMNS
        if name in keys and isinstance(frame.schema[keys.index(name)].dataType, types.AtomicType)
    }

    coder = model if isinstance(model, Coder) else Coder.load(model)
    options: dict[str, Any] = {
        "top": top,
        "min_confidence": min_confidence,
        "assignable_only": assignable_only,
        "split": split,
        "synonyms": None if synonyms is None else SynonymList.from_source(synonyms, coder.hierarchy),
    }
    predict(model_of(coder), [], **options)  # checks them, here and not in every task
    ReleaseCheck(coder.hierarchy).check()
    model_files = pickle.dumps(coder)
    task = _CodingTask(
        model_files=model_files,
        digest=hashlib.sha256(model_files).hexdigest(),
        options=options,
        setting=default.setting,
        text_position=text_position,
        encounter_positions=encounter_positions,
        added=added,
    )
    # Spark looks the columns up by name, which fails for a name that has a dot or is there twice.
    numbered = frame.toDF(*(f"column_{position}" for position in range(len(keys))))
    from_arrow_schema = import_extra("pyspark.sql.pandas.types", "spark").from_arrow_schema
    schema = types.StructType([*numbered.schema, *from_arrow_schema(arrow_schema(added))])
    return numbered.mapInArrow(task.run, schema).toDF(*frame.columns, *added_names)


@dataclass(frozen=True, kw_only=True)
class _CodingTask:
    """Spark broadcasts a large function, so the model crosses the network once for each executor."""

    model_files: bytes  # a pickled `Coder`, which is the files of its folder
    digest: str
    options: dict[str, Any]
    setting: encounter.Setting | None
    text_position: int
    encounter_positions: dict[str, int]
    added: list[Column]

    def run(self, batches: Iterator[Any]) -> Iterator[Any]:
        for batch in batches:
            for start in range(0, batch.num_rows, _ROWS_AT_ONCE):
                yield self._with_predictions(batch.slice(start, _ROWS_AT_ONCE))

    def _with_predictions(self, batch: Any) -> Any:
        pairs = predict(model_of(self._coder()), self._notes(batch), **self.options)
        coded = record_batch([prediction.to_dict() for _, prediction in pairs], self.added)
        for field, column in zip(coded.schema, coded.columns, strict=True):
            batch = batch.append_column(field, column)
        return batch

    def _coder(self) -> Coder:
        if self.digest not in _loaded:
            _loaded.clear()
            with lasting_objects():
                _loaded[self.digest] = pickle.loads(self.model_files)
        return _loaded[self.digest]

    def _notes(self, batch: Any) -> Iterator[Note]:
        details = {name: column_values(batch.column(position)) for name, position in self.encounter_positions.items()}
        for row, content in enumerate(batch.column(self.text_position).cast("large_binary").to_pylist()):
            visit, _ = encounter.parse_encounter(**{name: values[row] for name, values in details.items()})
            note = _note(content, visit)
            yield note.in_setting(self.setting) if self.setting else note


def _note(content: bytes | None, visit: encounter.Encounter) -> Note:
    """Spark's strings may hold any bytes."""
    if content is None:
        return Note("", error="The text is null.")
    try:
        return Note("", content.decode(), encounter=visit)
    except UnicodeDecodeError:
        return Note("", error="The text is not UTF-8. Convert the column with Spark's decode.")
