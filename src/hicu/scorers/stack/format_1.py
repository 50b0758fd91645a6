"""Open a stack in a model folder of format 1, which named neither its members nor the ranker's columns."""

from pathlib import Path

from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_arrays, read_json
from hicu.scorers.stack.ancestry import Ancestry
from hicu.scorers.stack.ensemble import Ensemble
from hicu.scorers.stack.kinds import NOTES, PHRASES
from hicu.scorers.stack.members.associations import Associations
from hicu.scorers.stack.members.base import Member
from hicu.scorers.stack.members.characters import Characters
from hicu.scorers.stack.members.coverage import Coverage
from hicu.scorers.stack.members.embeddings import SentenceEmbeddings
from hicu.scorers.stack.members.linear import LinearModel
from hicu.scorers.stack.members.neighbours import Neighbours
from hicu.scorers.stack.members.network import Network
from hicu.scorers.stack.members.past_codings import PastCodings
from hicu.scorers.stack.members.priors import Priors
from hicu.scorers.stack.members.terminology import Terminology
from hicu.scorers.stack.ranker import Ranker
from hicu.scorers.stack.resources import Resources
from hicu.scorers.stack.vocabulary import Vocabulary
from hicu.scorers.terms.matcher import Matcher

_VERSION = 1
# The columns of format 1. These lists never change, and members go on giving each of them.
_ALWAYS = """
    found near exact missing explains merit dominance denied family term_weight term_length term_seen term_precision
    term_uses spread TITLE LEARNT LOOSE INHERITED raw_score listed_score used_score trusted most_near most_weight
    most_explained earliest latest good_sentences whole_sentences whole_meant_sentences any_sentences association
    associations linear neighbours wider_neighbours depth children siblings assignable title_length terms is_DEFAULT
    is_OTHER examples strong_seen strong_precision weak_precision found_by_terms parent_examples parent_precision
    category_examples category_precision chapter_examples chapter_precision letters words
"""
_FOR_PHRASES = """
    own_coverage own_coverage_lead own_gap own_first own_last usual_coverage usual_coverage_lead usual_gap usual_first
    usual_last with_ancestors_coverage with_ancestors_coverage_lead with_children_coverage with_children_coverage_lead
    initials_use_lead
"""
_OF_A_SIMILARITY = ("", "_listed", "_used", "_votes")
_OF_A_STANDING = ("_rank", "_lead", "_lead_in_category", "_of_parent", "_of_children")


def load_format_1(folder: Path, hierarchy: Hierarchy) -> Ensemble:
    description, arrays = read_json(folder / "stack.json"), read_arrays(folder / "knowledge.safetensors")
    has_embeddings = (folder / "embeddings").is_dir()
    matcher = Matcher.load(folder, hierarchy)
    resources = Resources(
        kind=PHRASES if description["phrases"] else NOTES,
        hierarchy=hierarchy,
        matcher=matcher,
        ancestry=Ancestry.of(matcher.labels, hierarchy),
        vocabulary=Vocabulary(arrays["features"], arrays["rarity"]),
        term_uses=arrays["term_uses"],
    )
    # A linear model or neighbours that were not wanted were stored empty, and still gave their columns.
    members: dict[str, Member] = {
        "terminology": Terminology(
            resources=resources,
            term_record=arrays["term_record"],
            label_record=arrays["label_record"],
            label_count=arrays["examples"] * arrays["texts"],
        ),
        "priors": Priors(resources=resources, label_share=arrays["examples"]),
        "associations": Associations(resources=resources, strength=arrays["association"]),
        "linear": LinearModel(
            resources=resources,
            labels=arrays["linear_labels"],
            weights=arrays["linear_weights"],
            bias=arrays["linear_bias"],
        ),
        "neighbours": Neighbours(
            resources=resources, words=arrays["neighbour_words"], labels=arrays["neighbour_labels"]
        ),
    }
    if description["phrases"]:
        members["characters"] = Characters.load(folder, resources, _VERSION)
        members["coverage"] = Coverage(resources=resources)
    if has_embeddings:
        members["embeddings"] = SentenceEmbeddings.load(folder / "embeddings", resources, _VERSION)
    if description["network"]:
        members["network"] = Network.load(folder, resources, _VERSION)
    if description["phrases"]:
        members["past_codings"] = PastCodings.load(folder, resources, _VERSION)
    return Ensemble(
        resources=resources,
        members=members,
        ranker=Ranker(read_json(folder / "ranker.json")["trees"], _columns(description["phrases"], has_embeddings)),
        negation=description["negation"],
        family_history=description["family_history"],
    )


def _columns(for_phrases: bool, has_embeddings: bool) -> list[str]:
    similarities = ["characters", "initials"] * for_phrases + ["meaning"] * has_embeddings
    names = _ALWAYS.split() + _FOR_PHRASES.split() * for_phrases
    names += [name + ending for name in similarities for ending in _OF_A_SIMILARITY]
    names += [name + ending for name in ("merit", "association", "linear", *similarities) for ending in _OF_A_STANDING]
    return ["score", *sorted(names)]
