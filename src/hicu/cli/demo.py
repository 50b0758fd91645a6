"""hicu demo"""

from pathlib import Path
from typing import Annotated

from typer import Option

import hicu
from hicu.cli.output import print_table, say

_TRAINING_NOTES, _TEST_NOTES, _SHOWN = 2000, 200, 3


def demo(
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the notes, and the model as DIR/model.")] = None,
) -> None:
    """Train on synthetic notes, code a few, and show the evidence. Needs no download."""
    from hicu.coder.folder import check_target
    from hicu.datasets.files import Imported
    from hicu.datasets.synthetic import synthetic_notes

    if out:
        check_target(out / "model")
    print("These notes are synthetic, composed from ICD-10-CM terms. No real patient is in them.\n", flush=True)
    hierarchy = hicu.load_hierarchy("icd10cm")
    train, test = synthetic_notes(hierarchy, _TRAINING_NOTES, seed=0), synthetic_notes(hierarchy, _TEST_NOTES, seed=1)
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
    print("Next, with your own coded notes: hicu train notes.csv --hierarchy icd10cm --out model")
