"""medspaCy with its own sections and ConText rules. `reading.py` runs this in medspaCy's environment."""

import json
import sys
import time

import medspacy
from loguru import logger
from medspacy.ner import TargetRule

NO_CODING_FROM = {"allergy", "allergies", "patient_education", "patient_instructions", "signature"}


def is_asserted(entity) -> bool:
    flags = entity._
    contexts = (flags.is_negated, flags.is_uncertain, flags.is_hypothetical, flags.is_historical, flags.is_family)
    return not any(contexts) and flags.section_category not in NO_CODING_FROM


logger.remove()
job = json.load(sys.stdin)
nlp = medspacy.load()
nlp.add_pipe("medspacy_sectionizer")
nlp.get_pipe("medspacy_target_matcher").add([TargetRule(term, "FINDING") for term in job["terms"]])
mentions = [
    [(entity._.target_rule.literal, entity.start_char, entity.end_char, is_asserted(entity)) for entity in note.ents]
    for note in nlp.pipe(job["cases"])
]
seconds = []
for _ in range(3):
    started = time.process_time()
    list(nlp.pipe(job["notes"]))
    seconds.append(time.process_time() - started)
print(json.dumps({"mentions": mentions, "notes_a_second": len(job["notes"]) / min(seconds)}))
