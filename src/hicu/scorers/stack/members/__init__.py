"""The registry of members. `base.py` says what one is."""

from hicu.scorers.stack.members.alphabetic_index import AlphabeticIndex
from hicu.scorers.stack.members.associations import Associations
from hicu.scorers.stack.members.base import Member
from hicu.scorers.stack.members.characters import Characters
from hicu.scorers.stack.members.coverage import Coverage
from hicu.scorers.stack.members.embeddings import SentenceEmbeddings
from hicu.scorers.stack.members.index_concepts import IndexConcepts
from hicu.scorers.stack.members.linear import LinearModel
from hicu.scorers.stack.members.neighbours import Neighbours
from hicu.scorers.stack.members.network import Network
from hicu.scorers.stack.members.note_concepts import NoteConcepts
from hicu.scorers.stack.members.past_codings import PastCodings
from hicu.scorers.stack.members.phrase_concepts import PhraseConcepts
from hicu.scorers.stack.members.priors import Priors
from hicu.scorers.stack.members.rewording import Rewording
from hicu.scorers.stack.members.surroundings import Surroundings
from hicu.scorers.stack.members.terminology import Terminology

# Model folders store these names. Members give evidence and reasons, and rescore, in this order.
MEMBERS: dict[str, type[Member]] = {
    "alphabetic_index": AlphabeticIndex,
    "terminology": Terminology,
    "surroundings": Surroundings,
    "priors": Priors,
    "associations": Associations,
    "characters": Characters,
    "coverage": Coverage,
    "phrase_concepts": PhraseConcepts,
    "rewording": Rewording,
    "note_concepts": NoteConcepts,
    "index_concepts": IndexConcepts,
    "linear": LinearModel,
    "neighbours": Neighbours,
    "embeddings": SentenceEmbeddings,
    "network": Network,
    "past_codings": PastCodings,
}
