"""The settings of published systems. Each name is a row of the HiCu paper's tables, or a later recipe."""

from typing import Any

Preset = dict[str, Any]

# What the papers share: unstemmed words, every code scored, plain Adam, and none of our own additions.
_PUBLISHED: Preset = {
    "language": "none",
    "min_notes": 3,
    "titles": False,
    "curriculum": False,
    "correction": "none",
    "shortlist": 0,
    "loss": "bce",
    "asl_cap": True,
    "weight_decay": 0.0,
    "warm_up": 0,
    "average_weights": False,
    "precision": "fp32",
    "single_label": False,
    "threshold": 0.5,
    "dropout": 0.2,
    "epochs": 50,
    "patience": 10,
    "stop_on": "p_at_8",
}
_CAML = _PUBLISHED | {"encoder": "caml", "max_words": 2500, "batch_size": 16, "learning_rate": 1e-4, "epochs": 200}

# Table 3 of the HiCu paper: each encoder's settings for all codes, and what changes for the 50 commonest.
_MULTIRESCNN = _PUBLISHED | {"encoder": "multirescnn", "max_words": 4096, "batch_size": 8, "learning_rate": 5e-5}
_RAC = _PUBLISHED | {"encoder": "rac", "max_words": 4096, "batch_size": 16, "learning_rate": 8e-5, "dropout": 0.1}
_LAAT = _PUBLISHED | {
    "encoder": "bilstm",
    "max_words": 4000,
    "tune_words": False,
    "batch_size": 8,
    "learning_rate": 5e-4,
    "dropout": 0.3,
    "patience": 6,
    "schedule": "plateau",
    "plateau_epochs": 2,
}
_LAAT_TOP50: Preset = {"hidden": 256, "level_epochs": [1, 1, 1, 1], "stop_on": "micro_f1", "plateau_epochs": 5}
_TABLE_3: dict[str, tuple[Preset, Preset]] = {
    "multirescnn": (_MULTIRESCNN | {"level_epochs": [2, 3, 5, 10]}, {"level_epochs": [2, 2, 3, 5]}),
    "rac": (_RAC | {"level_epochs": [2, 3, 5, 7]}, {"level_epochs": [2, 2, 3, 5]}),
    "laat": (_LAAT | {"level_epochs": [2, 3, 3, 3]}, _LAAT_TOP50),
}
_HICU: dict[str, Preset] = {
    "": {},
    "-kt": {"curriculum": True},
    "-hicua": {"curriculum": True, "correction": "add"},
    "-hicuc": {"curriculum": True, "correction": "concat"},
    "-hicua-asl": {"curriculum": True, "correction": "add", "loss": "asl"},
    "-hicuc-asl": {"curriculum": True, "correction": "concat", "loss": "asl"},
}
_JOINT = {"decoder": "jointlaat", "learning_rate": 1e-3, "stop_on": "micro_f1", "patience": 5, "plateau_epochs": 5}
_ROWS: dict[str, tuple[Preset, Preset]] = {
    name + ending: (full | changes, top50)
    for name, (full, top50) in _TABLE_3.items()
    for ending, changes in _HICU.items()
} | {
    "rac": (_RAC | {"decoder": "rac"}, {}),  # without the curriculum, its queries come from the titles
    "caml": (_CAML, {"stop_on": "p_at_5"}),
    "dr-caml": (_CAML | {"decoder": "dr-caml"}, {"stop_on": "p_at_5", "description_weight": 10.0}),
    "jointlaat": (_LAAT | _JOINT, {"hidden": 256}),
    # The sizes and rates of these two are ours.
    "msatt-kg": (_CAML | {"encoder": "dense", "decoder": "msatt-kg", "learning_rate": 1e-3}, {"stop_on": "p_at_5"}),
    "hypercore": (_CAML | {"hidden": 100, "decoder": "hypercore", "learning_rate": 1e-3}, {"stop_on": "p_at_5"}),
}

# Edin et al. 2023: 20 epochs, a falling rate, and a threshold chosen on dev.
_EDIN = _PUBLISHED | {
    "max_words": 4000,
    "epochs": 20,
    "patience": 20,
    "stop_on": "map",
    "warm_up": 2000,
    "schedule": "linear",
    "threshold": None,
}
_PLM = _EDIN | {"encoder": "pretrained", "learning_rate": 5e-5, "batch_size": 16}

PRESETS: dict[str, Preset] = {
    **{name: full for name, (full, _) in _ROWS.items()},
    **{f"{name}-top50": full | {"asl_margin": 0.03} | top50 for name, (full, top50) in _ROWS.items()},
    "edin-caml": _EDIN | {"encoder": "caml", "learning_rate": 5e-3, "weight_decay": 1e-3, "batch_size": 8},
    "edin-multirescnn": _EDIN
    | {"encoder": "multirescnn", "learning_rate": 5e-4, "weight_decay": 1e-4, "batch_size": 16},
    "edin-laat": _EDIN | {"encoder": "bilstm", "learning_rate": 1e-3, "weight_decay": 1e-3, "batch_size": 8},
    "edin-plm-icd": _PLM,
    "plm-icd": _PLM | {"max_words": 3072, "batch_size": 8},
    "plm-ca": _PLM | {"max_words": 6000, "attention": "cross"},
}
