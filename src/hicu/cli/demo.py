"""hicu demo"""

from pathlib import Path
from typing import Annotated

from typer import Option

import hicu
from hicu.cli.output import print_table, say

_TRAINING_NOTES = 2000
_TEST_NOTES = 200
_SHOWN = 3
_VISIT_NOTE = """\
HPI: 68 y/o F with T2DM, HTN and CKD 3a. R knee pain for two months. Denies chest pain. Mother had breast cancer.
Medications: metformin, lisinopril. NKDA.
Assessment and plan:
1. Type 2 diabetes - A1c 7.1. Continue metformin.
2. HTN, CKD stage 3a - at goal.
3. Primary osteoarthritis of R knee - start physical therapy.
Return if fever or leg swelling."""


def demo(
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the notes, and the model as DIR/model.")] = None,
) -> None:
    """Code a note with no training, then train on synthetic notes. Needs no download."""
    from hicu.coder.folder import check_target

    if out:
        check_target(out / "model")
    print("These notes are synthetic. No real patient is in them.\n", flush=True)
    _without_training()
    _with_training(out)
    print("Next, with your own notes: hicu predict icd10cm notes.csv --out coded.csv")
    print("And once some are coded:   hicu train coded-notes.csv --hierarchy icd10cm --out model")


def _without_training() -> None:
    print(f"1. With no training\n\n{_VISIT_NOTE}\n", flush=True)
    (prediction,) = hicu.Coder.load("icd10cm").suggest([_VISIT_NOTE])
    by_code = {suggestion.code: suggestion for suggestion in prediction.suggestions}
    answer = [by_code.pop(code) for code in prediction.codes]
    for heading, suggestions in {
        "The answer, in reporting order": answer,
        "Left out": [*by_code.values()][:_SHOWN],
    }.items():
        print(heading)
        for suggestion in suggestions:
            print(f"  {suggestion.code:9}{suggestion.title}")
            print(f"  {'':9}{' '.join(suggestion.reasons)}")
        print(flush=True)


def _with_training(out: Path | None) -> None:
    from hicu.datasets.files import Imported
    from hicu.datasets.synthetic import synthetic_notes

    print(f"2. Trained on {_TRAINING_NOTES:,} notes that are composed from ICD-10-CM terms\n", flush=True)
    hierarchy = hicu.load_hierarchy("icd10cm")
    train = synthetic_notes(hierarchy, _TRAINING_NOTES, seed=0)
    test = synthetic_notes(hierarchy, _TEST_NOTES, seed=1)
    coder = hicu.train(train, hierarchy, progress=say)
    say("")
    for text, prediction in zip(test.texts, coder.suggest(test.texts[:_SHOWN]), strict=False):
        rows = (
            (code.code, code.score, code.title, ", ".join(f'"{text[start:end]}"' for start, end in code.evidence))
            for code in prediction.suggestions
            if code.code in prediction.codes
        )
        print_table(text, ("Code", "Score", "Title", "Evidence"), rows)
    score = hicu.evaluate(coder, test)["micro_f1"]
    print(f"Micro-F1 on {len(test)} other synthetic notes: {score:.2f}. Real notes are far harder.")
    if out:
        Imported({"synthetic-train": train, "synthetic-test": test}).write(out)
        coder.save(out / "model")
        print(f'Try: hicu predict {out / "model"} --text "Known hypertension. Denies chest pain."')
