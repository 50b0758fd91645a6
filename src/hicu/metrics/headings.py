"""The names of the results for people, in a terminal and in a report."""

from collections.abc import Mapping
from typing import Any

SCORES = {
    "micro_f1": "Micro-F1",
    "micro_precision": "Micro precision",
    "micro_recall": "Micro recall",
    "wholly_right": "Texts wholly right",
    "macro_f1": "Macro-F1",
    "macro_f1_caml": "Macro-F1, as in CAML and HiCu",
    "micro_auc": "Micro-AUC",
    "macro_auc": "Macro-AUC",
    "macro_auc_all": "Macro-AUC, with codes outside the labels at 0.5",
    "map": "Mean average precision",
    **{f"p_at_{k}": f"Precision at {k}" for k in (1, 5, 8, 15)},
    "hierarchical_f1": "Hierarchical F1",
    "calibration_error": "Calibration error",
    "codes_picked": "Codes picked",
    "picked_precision": "Their precision",
}
SIZES = {
    "texts": "Texts",
    "texts_answered": "Texts with an answer",
    "gold_assignments": "Gold assignments",
    "gold_assignments_outside_labels": "Of them, codes that could not be given",
    "macro_auc_codes": "Codes in the macro-AUC",
    "labels": "Labels",
    "labels_digest": "Digest of the labels",
}
BANDS = {
    "training_examples": "Examples",
    "gold_codes": "Codes",
    "gold_assignments": "Assignments",
    "micro_f1": "Micro-F1",
    "macro_f1": "Macro-F1",
    "macro_auc": "Macro-AUC",
}
CONFIDENCE = {
    "min_confidence": "Confidence",
    "precision": "Right",
    "answered": "Answered",
    "answered_without_back_off": "Without back-off",
    "at_gold_code": "At gold code",
    "mean_depth": "Mean depth",
}
CERTIFICATE = {
    "precision": "Precision promised",
    "texts": "Texts",
    "units": "Independent units",
    "passed": "Texts that pass unreviewed",
    "passed_wrong": "Of them, wrong",
    "coverage": "Coverage",
    "unlike_audit": "Texts unlike the audited ones",
}
CURVE = {"threshold": "Confidence", "coverage": "Coverage", "error": "Error"}
SPECIFICITY = {
    "classes": "Classes",
    "leaves": "Leaves",
    "leaf_coverage": "Leaf coverage",
    "mean_depth": "Mean depth",
    "examples_kept": "Examples keeping their code",
}
MEASURES = {"f1": "F1", "precision": "Precision", "g": "G-measure"}
BRANCHES = {"code": "Code", "labels": "Labels", "examples": "Examples", "title": "Title"}


def surface_columns(measure: str) -> dict[str, str]:
    return {"lifted_score": f"{MEASURES[measure]}, lifted", "specificity": "Specificity"} | SPECIFICITY


def shown_bands(results: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The bands of frequency that have a gold code."""
    return [band for band in results.get("by_frequency", ()) if band["gold_codes"]]
