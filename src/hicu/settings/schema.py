"""Every setting of training: one schema for the TOML file, `--set` and Python."""

import difflib
import logging
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from hicu.errors import HicuError, some
from hicu.io.tables import open_text, reading
from hicu.settings.presets import PRESETS

logger = logging.getLogger(__name__)

Count = Annotated[int, Field(ge=1, le=100_000)]
Share = Annotated[float, Field(ge=0, lt=1)]
Size = Annotated[int, Field(ge=4, le=4096)]


def _listed(value: Any) -> Any:
    return value.strip("[] ").split(",") if isinstance(value, str) else [value] if isinstance(value, int) else value


def _words(value: Any) -> Any:
    """`a,b` or `[a, b]`, in any letter case."""
    return re.findall(r"[\w-]+", value.lower()) if isinstance(value, str) else value


class _Group(BaseModel):
    model_config = ConfigDict(defer_build=True)  # prediction validates no settings, and starts sooner


class _Common(_Group):
    preset: str = ""
    language: Annotated[str, StringConstraints(to_lower=True)] = "english"
    unknown_codes: Literal["error", "drop", "parent", "keep"] = "error"
    holdout: Literal["random", "latest"] = "random"
    holdout_share: Annotated[float, Field(gt=0, le=0.5)] = 0.1
    single_label: bool | None = None
    threshold: Annotated[float, Field(gt=0, lt=1)] | None = None
    beneath: Literal["none", "classifier", "dictionary"] = "none"
    guidelines: bool | None = None
    omit: Annotated[list[Literal["external_causes", "long_term_drugs", "family_history"]], BeforeValidator(_words)] = []


class _Terms(_Group):
    synonyms: str = ""
    reading_lists: str = ""
    negation: bool = True
    family_history: bool = True


class _Stack(_Group):
    linear: bool | None = None
    neighbours: bool | None = None
    network: bool | None = None
    embeddings: str = ""
    download: bool = False


class _Linear(_Group):
    svc_cost: Annotated[float, Field(gt=0)] = 1.0
    nb_smoothing: Annotated[float, Field(gt=0)] = 0.01


class _Network(_Group):
    encoder: str = "cnn"
    pretrained: str = ""
    chunk: Annotated[int, Field(ge=8, le=100_000)] = 128
    attention: Literal["dot", "laat", "cross"] | None = None
    decoder: Literal["hicu", "rac", "dr-caml", "jointlaat", "msatt-kg", "hypercore"] = "hicu"
    description_weight: Annotated[float, Field(ge=0)] = 0.01
    shortlist: Annotated[int, Field(ge=0)] | None = None
    curriculum: bool = True
    levels: Count = 5
    level_epochs: Annotated[list[Count], BeforeValidator(_listed), Field(min_length=1)] = [1]
    titles: bool = True
    correction: Literal["none", "add", "concat"] = "concat"
    word_vectors: str = "word2vec"
    tune_words: bool = True
    min_notes: Count | None = None
    max_words: Count | None = None
    hidden: Size | None = None


class _Training(_Group):
    dimensions: Size | None = None
    dropout: Share = 0.3
    loss: Literal["bce", "asl"] = "asl"
    asl_margin: Share = 0.05
    asl_cap: bool = False
    asl_gamma_negative: Annotated[float, Field(ge=0)] = 1.0
    asl_gamma_positive: Annotated[float, Field(ge=0)] = 0.0
    epochs: Count = 20
    patience: Count = 2
    stop_on: Literal["map", "micro_f1", "macro_auc", "p_at_5", "p_at_8"] = "map"
    batch_size: Count | None = None
    learning_rate: Annotated[float, Field(gt=0)] | None = None
    warm_up: Annotated[int, Field(ge=0)] = 20
    schedule: Literal["constant", "linear", "plateau"] = "constant"
    plateau_epochs: Count = 2
    weight_decay: Annotated[float, Field(ge=0)] = 0.05
    average_weights: bool = True
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    tensorboard: str = ""


class Settings(_Training, _Network, _Linear, _Stack, _Terms, _Common):
    """`None`, typed as `auto`, means that the value is chosen from the corpus or the model."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


TERMS_KEYS, STACK_KEYS, TRAINING_KEYS = (frozenset(group.model_fields) for group in (_Terms, _Stack, _Training))
NETWORK_KEYS = TRAINING_KEYS | {"download", *_Network.model_fields}


def warn_of_unread(settings: Settings, read: Iterable[str], reader: str) -> None:
    """Name the settings that differ from their defaults and will change nothing."""
    known = {*read, *_Common.model_fields, *(["svc_cost"] if settings.beneath == "classifier" else [])}
    if unread := [key for key in settings.model_dump(exclude_defaults=True) if key not in known]:
        logger.warning("%s does not use %s.", reader, some(unread))


def parse_settings(values: Mapping[str, Any], source: str = "Settings") -> Settings:
    """Check settings from any source. Strings are read as the type that the key needs, and a preset fills the rest."""
    preset = str(values.get("preset", ""))
    if preset and preset not in PRESETS:
        near = difflib.get_close_matches(preset.lower(), PRESETS, 8, 0.2) or PRESETS
        raise HicuError(f'{source}: there is no preset "{preset}". The nearest are {", ".join(near)}.')
    cleaned = dict(PRESETS.get(preset, {}))
    for key, value in values.items():
        field = Settings.model_fields.get(key)
        if field is None:
            near = difflib.get_close_matches(key, Settings.model_fields, 1)
            remedy = f'Did you mean "{near[0]}"?' if near else f"The keys are {', '.join(Settings.model_fields)}."
            raise HicuError(f'{source}: there is no setting "{key}". {remedy}')
        if isinstance(value, bool) and bool not in (field.annotation, *get_args(field.annotation)):
            raise HicuError(
                f"{source}: {key} is no switch, so it cannot be {str(value).lower()}. See docs/reference.md."
            )
        value = str(value) if isinstance(value, Path) else value
        cleaned[key] = None if value == "auto" and field.default is None else value
    try:
        return Settings(**cleaned)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        raise HicuError(f"{source}: {key}={values[key]} is not allowed. {first['msg']}.") from None


def read_toml(path: Path) -> dict[str, Any]:
    with reading(path), open_text(path) as file:
        text = file.read()
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise HicuError(f'{path}: {error}. Write one setting on each line, such as encoder = "cnn".') from None


def read_settings(path: Path) -> dict[str, Any]:
    """The keys of a TOML file, checked."""
    values = read_toml(path)
    parse_settings(values, str(path))
    return values
