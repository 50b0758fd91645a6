"""The fitted members and their ranker: how they score a batch of texts, and how they are stored."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from hicu.errors import HicuError
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.scorers.base import ScoredBatch
from hicu.scorers.stack.ancestry import Ancestry
from hicu.scorers.stack.features import extract_features
from hicu.scorers.stack.kinds import KINDS
from hicu.scorers.stack.members import MEMBERS
from hicu.scorers.stack.members.base import Member, Proposer, Rescorer, first_found
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.ranker import Ranker, table
from hicu.scorers.stack.resources import Resources
from hicu.scorers.stack.vocabulary import Vocabulary
from hicu.scorers.terms.coding import NoteCoder
from hicu.scorers.terms.matcher import Matcher
from hicu.utils.sparse import from_keys


@dataclass(frozen=True, kw_only=True)
class Ensemble:
    resources: Resources
    members: Mapping[str, Member]  # by their names in the registry
    ranker: Ranker
    negation: bool
    family_history: bool

    @cached_property
    def coder(self) -> NoteCoder:
        return NoteCoder(self.resources.matcher, negation=self.negation, family_history=self.family_history)

    def read(self, texts: Sequence[str]) -> ScoredBatch:
        batch = self._rank(texts)
        for member in self.members.values():
            if isinstance(member, Rescorer):
                batch = member.rescore(texts, batch)
        return batch

    def _rank(self, texts: Sequence[str]) -> ScoredBatch:
        seen = Observation(texts, self.coder, self.resources.matcher.links)
        proposers = [member for member in self.members.values() if isinstance(member, Proposer)]
        candidates, opinions = extract_features(seen, proposers, self.resources)
        scores = self.ranker.probabilities(table(candidates.columns, self.ranker.columns))
        evidence = [opinion.evidence for opinion in opinions if opinion.evidence]
        evidence += [opinion.weak_evidence for opinion in opinions if opinion.weak_evidence]
        batch = ScoredBatch(
            scores=from_keys(candidates.keys, scores, seen.shape),
            evidence=first_found(evidence),
            reasons=first_found([opinion.reasons for opinion in opinions if opinion.reasons]),
            readings=seen.tokens.readings,
        )
        if seen.untrained:
            return batch._replace(findings=seen.untrained.findings)
        return batch

    def save(self, folder: Path) -> None:
        resources = self.resources
        resources.matcher.save(folder)
        write_arrays(folder / "counts.safetensors", asdict(resources.vocabulary) | {"term_uses": resources.term_uses})
        resources.ancestry.save(folder)
        self.ranker.save(folder)
        for name, member in self.members.items():
            (folder / name).mkdir()
            member.save(folder / name)
        description = {
            "texts": resources.kind.name,
            "members": list(self.members),
            "negation": self.negation,
            "family_history": self.family_history,
        }
        write_json(folder / "stack.json", description)

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy, version: int) -> "Ensemble":
        description = read_json(folder / "stack.json")
        if unknown := [name for name in description["members"] if name not in MEMBERS]:
            raise HicuError(f'{folder.parent}: this release has no stack member "{unknown[0]}". Upgrade hicu.')
        counts = read_arrays(folder / "counts.safetensors")
        matcher = Matcher.load(folder, hierarchy)
        resources = Resources(
            kind=KINDS[description["texts"]],
            hierarchy=hierarchy,
            matcher=matcher,
            ancestry=Ancestry.load(folder),
            vocabulary=Vocabulary(counts["hashes"], counts["idf"]),
            term_uses=counts["term_uses"],
        )
        return cls(
            resources=resources,
            members={name: MEMBERS[name].load(folder / name, resources, version) for name in description["members"]},
            ranker=Ranker.load(folder),
            negation=description["negation"],
            family_history=description["family_history"],
        )
