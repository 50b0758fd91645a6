"""An experiment's TOML file: the data, the variants and the seeds."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from hicu.errors import HicuError, some
from hicu.scorers import MODELS, scorer_class, usual_model
from hicu.settings.schema import parse_settings, read_toml

SHIPPED = Path(__file__).parent / "shipped"
Metric = Literal[
    "macro_auc", "micro_auc", "macro_f1", "macro_f1_caml", "micro_f1", "map", "p_at_1", "p_at_5", "p_at_8", "p_at_15"
]
Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v), Field(min_length=1)]


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str = ""
    train: Names
    dev: str | None = None
    test: str
    hierarchy: Names
    top_codes: Annotated[int, Field(ge=1)] | None = None
    most_texts: Annotated[int, Field(ge=1)] | None = None
    seeds: Annotated[list[Annotated[int, Field(ge=0, lt=2**31)]], Field(min_length=1)] = [0]
    baseline: str | None = None
    metrics: Annotated[list[Metric], Field(min_length=1)] = ["macro_auc", "macro_f1", "micro_f1", "map", "p_at_8"]
    settings: dict[str, Any] = {}
    variants: Annotated[dict[str, dict[str, Any]], Field(min_length=1)]


class Variant(NamedTuple):
    """A model to train, or else a file of another system's predictions."""

    name: str
    model: str
    settings: dict[str, Any]
    predictions: Path | None

    @property
    def folder(self) -> str:
        return re.sub(r"[^\w+]+", "-", self.name.lower()).strip("-")[:80] or "variant"


class Plan(NamedTuple):
    title: str
    train: list[Path]
    dev: Path | None
    test: Path
    hierarchy: list[str]
    top_codes: int | None
    most_texts: int | None
    seeds: list[int]
    metrics: list[Metric]
    variants: list[Variant]
    baseline: str


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def read_plan(path: Path, data: Path | None) -> Plan:
    """Paths in the file start from `data`, or else from the file's folder, or for a shipped file the working one."""
    root = data or path.parent
    if not path.is_file():
        if (name := str(path).removesuffix(".toml")) not in shipped_names():
            raise HicuError(f"{path}: no such file. The shipped experiments are {', '.join(shipped_names())}.")
        path = SHIPPED / f"{name}.toml"
    try:
        file = _File(**read_toml(path))
    except ValidationError as error:
        first = error.errors()[0]
        place, keys = ".".join(map(str, first["loc"])), ", ".join(_File.model_fields)
        raise HicuError(f"{path}: {place}: {first['msg']}. The keys of an experiment are {keys}.") from None
    variants = [_variant(name, file.settings, written, root, path) for name, written in file.variants.items()]
    if len({variant.folder for variant in variants}) < len(variants):
        raise HicuError(f"{path}: two variants' names differ only in case or punctuation. Rename one.")
    if file.baseline is not None and file.baseline not in file.variants:
        raise HicuError(f'{path}: the baseline "{file.baseline}" is no variant. Choose from {some(file.variants, 20)}.')
    return Plan(
        file.title or path.stem,
        [root / name for name in file.train],
        root / file.dev if file.dev else None,
        root / file.test,
        [str(root / name) if Path(name).suffix or (root / name).exists() else name for name in file.hierarchy],
        file.top_codes,
        file.most_texts,
        list(dict.fromkeys(file.seeds)),
        list(dict.fromkeys(file.metrics)),
        variants,
        file.baseline or variants[0].name,
    )


def _variant(name: str, shared: dict[str, Any], own: dict[str, Any], root: Path, path: Path) -> Variant:
    place = f'{path}, variant "{name}"'
    if "predictions" in own:
        if len(own) > 1 or not isinstance(own["predictions"], str):
            raise HicuError(f'{place}: a file of predictions takes no settings. Write only predictions = "FILE".')
        if not (root / own["predictions"]).is_file():
            raise HicuError(f"{place}: there is no file {root / own['predictions']}. Check the path, and --data.")
        return Variant(name, "", {}, root / own["predictions"])
    settings = shared | own
    model = str(settings.pop("model", usual_model(settings.get("preset", ""))))
    if model not in MODELS:
        raise HicuError(f'{place}: there is no model "{model}". Choose one of {", ".join(MODELS)}.')
    scorer_class(model).check(parse_settings(settings, place))
    return Variant(name, model, settings, None)
