"""Give each member of an English list the words that it shares: "gastric and duodenal ulcers" are two ulcers."""

import re
from enum import Enum, auto
from functools import lru_cache

from hicu.text.languages import language_of, word_set
from hicu.text.reading import Reading

_JOINING = word_set("and or nor")
_ARTICLES = word_set("the his her their a an")
_SIDES = word_set("left right bilateral both")
_SITES = word_set(
    "abdomen acetabulum adrenal ankle anus aorta appendix arm artery axilla back biceps bladder body bone bowel brain "
    "breast bronchus buttock calcaneus calf calves canal cecum cervix cheek chest chin clavicle coccyx colon cornea "
    "cuff digit duct duodenum ear elbow esophagus extremity extremities eye eyelid face feet femur fibula finger flank "
    "foot forearm forehead gallbladder groin gum hamstring hand head heart heel hip humerus ileum index intestine jaw "
    "jejunum joint kidney knee larynx leg lid ligament limb lip liver lobe lung lymph malleolus mandible maxilla "
    "meniscus metacarpal metatarsal mouth muscle nail neck nerve node nose orbit ovary ovaries palm pancreas patella "
    "pelvis penis perineum peritoneum pharynx pleura prostate quadrant radius rectum retina rib ring sacrum scalp "
    "scapula scrotum shin shoulder sinus skin skull sole spine spleen sternum stomach tendon testicle testis thigh "
    "throat thumb thyroid tibia toe tongue tonsil trachea trunk ulna ureter urethra uterus vagina valve vein vertebra "
    "vulva wall wrist sigmoid tricuspid ethmoid sphenoid carotid lumbar supraspinatus infraspinatus "
    "iron folate calcium magnesium potassium protein vitamin alcohol tobacco nicotine cannabis cocaine opioid "
    "methamphetamine drug food peanut egg milk latex hearing vision speech language motor stress urge type stage grade"
)
_MODIFIERS = word_set("inner outer middle mid low great little small large long first second third fourth fifth")
_LABEL = re.compile(r"[a-z]?\d+[a-z]?|[b-e]")  # hepatitis B, vitamin B12, L4, type 2
_LONGEST_LIST = 12


class _Kind(Enum):
    SIDE = auto()
    PART = auto()  # a site, a substance or an adjective: it does not name a finding
    LABEL = auto()
    LINK = auto()  # a preposition or a verb
    ARTICLE = auto()
    FINDING = auto()


_PARTIAL = (_Kind.SIDE, _Kind.PART, _Kind.LABEL)


def conjuncts(reading: Reading, first: int, end: int) -> list[list[int]]:
    """The members of the list in the words from `first` to `end`, each with the words that it shares with others.

    "Pain in the right hip and knee" gives the words of "pain in the right hip" and of "pain in the right knee".
    """
    members = _members(reading, first, end)
    if not 1 < len(members) <= _LONGEST_LIST:
        return members
    kinds = {word: _kind(reading.folded[word]) for word in range(first, end)}
    for number in range(1, len(members)):
        members[number] = _shared_start(members[number - 1], members[number], kinds) + members[number]
    for number in reversed(range(len(members) - 1)):
        members[number] = members[number] + _shared_end(members[number], members[number + 1], kinds)
    return members


def _members(reading: Reading, first: int, end: int) -> list[list[int]]:
    members: list[list[int]] = [[]]
    starts, ends = reading.starts[first:end].tolist(), reading.ends[first:end].tolist()
    for word, previous_end, start in zip(range(first, end), [*starts[:1], *ends], starts, strict=False):
        gap = reading.text[previous_end:start]
        is_slash = "/" in gap and not reading.folded[word].isdigit()
        if reading.folded[word] in _JOINING or "," in gap or "&" in gap or is_slash:
            members.append([])
        if reading.folded[word] not in _JOINING:
            members[-1].append(word)
    return list(filter(None, members))


@lru_cache(maxsize=200_000)
def _kind(folded: str) -> _Kind:
    english = language_of("english")
    if folded in _SIDES:
        return _Kind.SIDE
    if folded in _ARTICLES:
        return _Kind.ARTICLE
    if _LABEL.fullmatch(folded):
        return _Kind.LABEL
    if folded in english.fillers or folded in english.after_phrase:
        return _Kind.LINK
    is_site = not _SITES.isdisjoint((folded, folded.removesuffix("s"), folded.removesuffix("es")))
    is_modifier = folded in _MODIFIERS or english.modifier.fullmatch(folded)
    return _Kind.PART if is_site or is_modifier else _Kind.FINDING


def _opening(member: list[int], kinds: dict[int, _Kind]) -> list[_Kind]:
    """The kinds of its words up to the first link, less articles."""
    own = [kinds[word] for word in member if kinds[word] is not _Kind.ARTICLE]
    return own[: own.index(_Kind.LINK)] if _Kind.LINK in own else own


def _shared_start(previous: list[int], member: list[int], kinds: dict[int, _Kind]) -> list[int]:
    """The words of the previous member that this one leaves unsaid."""
    opening, last = _opening(member, kinds), kinds[previous[-1]]
    if not opening or last not in _PARTIAL or opening[0] not in _PARTIAL:
        return []
    if _Kind.LABEL in (opening[0], last):  # "hepatitis B and C"
        is_alike = opening[0] is last and (len(opening) == 1 or _Kind.FINDING not in _opening(previous, kinds))
        return previous[:-1] if is_alike else []
    cut = len(previous)
    while cut and kinds[previous[cut - 1]] in _PARTIAL:
        cut -= 1
    sides = [] if _Kind.SIDE in opening else [word for word in previous[cut:] if kinds[word] is _Kind.SIDE]
    if not any(kinds[word] is _Kind.FINDING for word in previous[:cut]):
        return sides  # "right hip and knee pain"
    return [] if _Kind.FINDING in opening else previous[:cut] + sides


def _shared_end(member: list[int], following: list[int], kinds: dict[int, _Kind]) -> list[int]:
    """The head that a member such as "gastric" waits for."""
    own = [word for word in following if word > member[-1]]
    last = kinds[member[-1]]
    if last not in _PARTIAL or not own:
        return []
    since_link = _opening(member[::-1], kinds)
    is_object = len(since_link) < len(member) and _Kind.FINDING not in _opening(own, kinds)
    if _Kind.FINDING in since_link or (is_object and last is not _Kind.SIDE):
        return []
    skipped = (_Kind.SIDE, _Kind.ARTICLE) if last is _Kind.SIDE else (*_PARTIAL, _Kind.ARTICLE)
    cut = 0
    while cut < len(own) and kinds[own[cut]] in skipped:
        cut += 1
    if cut == 0 or (len(since_link) < len(member) and last is not _Kind.SIDE and _names_a_site(member, kinds)):
        return []
    return own[cut:]


def _names_a_site(member: list[int], kinds: dict[int, _Kind]) -> bool:
    """Whether it is whole already, as "pain in the hip" is. "Seen for hip" looks the same, but for its article."""
    return any(kinds[word] in (_Kind.ARTICLE, _Kind.SIDE) for word in member[-3:-1])
