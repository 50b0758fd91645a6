"""What an index entry's title asks of a statement (Official Guidelines I.A.7 and I.A.15)."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from hicu.scorers.terms.related import synonyms, word_set
from hicu.text.languages import language_of
from hicu.text.numerals import NUMBERED, arabic
from hicu.text.spelling import american, uninflector
from hicu.text.tokens import find_words, fold

Words = tuple[str, ...]

_BRACKETED = re.compile(r"(\((?:[^()]++|\([^()]*\))*\)|\[[^\]]*\])")
_PREFIXED = re.compile(r"\b(non|post|pre|intra|peri|sub|anti|extra|semi|co|re|un)-(?=[a-z])")
_EXCLUSION = re.compile(
    r"\b((?:with or without|without|not(?! elsewhere| otherwise)|except|other than)\b.*?)(?= with |,|$)"
)
_RESIDUAL = re.compile(r"\b(?:specified|other)\b(?: (?:specified|types?|sites?|parts?|forms?|cause|organism))*")
_UNSPECIFIED = re.compile(r"\bunspecified(?: (?:sites?|type))?|\bn(?:ec|os)\b|not elsewhere classified|\bmeaning\b.*")
_LINKING = re.compile(
    r"(?:with|due to|in(?! situ| remission)|associated with|complicated by|following|caused by|from)\b"
)
_CAUSAL = re.compile(r"(?:due to|following|caused by|from)\b")
_JOINING = re.compile(r"\b(?:associated with|complicated by|caused by|involving|affecting|complicating|classified)\b")
_OR = re.compile(r"\b(?:and/or|or)\b")
_ACRONYM = re.compile(r"\b(?!NEC\b|NOS\b|[IVX]+[ABC]?\b)([A-Z]{2,6})\b")
_SHARED_LETTERS = 4  # at the start of two forms of one word
_LIST_LENGTH = 3
_NEEDS_AN_ORGAN = ("failure,", "disease,", "disorder,", "insufficiency,")  # "failure, kidney" is one condition


class Title(NamedTuple):
    alternatives: tuple[Words, ...]  # a statement needs every word of one of them; an empty one always fits
    optional: frozenset[str]
    excluded: Words = ()  # the entry is for statements without these
    is_link: bool = False  # it joins a second condition to the first, as "with" and "due to" do
    is_default: bool = False  # it is for a statement that says no more
    is_causal: bool = False  # the note must state this link, where it need not state "with"
    is_residual: bool = False  # it is for what is specified, and has no entry of its own


def folded(printed: str) -> str:
    """In lower case, bar acronyms: AIDS is no aid."""
    if printed[1:].islower():
        return fold(printed)
    parts = _ACRONYM.split(printed)
    return "".join(part if place % 2 else fold(part) for place, part in enumerate(parts))


def taken_out(pattern: re.Pattern[str], text: str) -> tuple[str, list[str]]:
    """The text with a space for each match, and what the pattern's one group held."""
    pieces = pattern.split(text)
    return " ".join(pieces[::2]), pieces[1::2]


@lru_cache(maxsize=50_000)
def essential_words(text: str) -> Words:
    """The words of a folded text as the lexicon has them."""
    if not text:
        return ()
    words = find_words(_PREFIXED.sub(r"\1", text) if "-" in text else text)
    if not NUMBERED.isdisjoint(words):
        words = [arabic(word, before) for before, word in zip(["", *words], words, strict=False)]
    return tuple(dict.fromkeys(filter(None, map(_essential, words))))


@cache
def _essential(word: str) -> str:
    if word in language_of("english").fillers:
        return ""
    return word if word.isupper() else uninflector("english")(american(arabic(word)))


@lru_cache(maxsize=50_000)
def read_title(printed: str, *, is_main_term: bool = False, follows_link: bool = False) -> Title:
    """`follows_link` is for an entry under "with", where a comma means "or"."""
    text = folded(printed)
    text, asides = taken_out(_BRACKETED, text)
    bracketed = [words for words in asides if not _EXCLUSION.search(words)]
    text, exclusions = taken_out(_EXCLUSION, text)
    excluded = [words for words in exclusions if not words.startswith("with or")]
    text = _UNSPECIFIED.sub(" ", text)
    is_causal = bool(_CAUSAL.match(text))
    is_link = bool(_LINKING.match(text))
    text, residuals = _RESIDUAL.subn(" ", _JOINING.sub(" ", text))
    parts = [part for part in text.split(",") if part.strip()]
    ends_a_list = len(parts) > 1 and " or " in f" {parts[-1]}"
    is_long = len(parts) >= _LIST_LENGTH and " " not in parts[-1].strip()
    lists_conditions = follows_link and not text.startswith(_NEEDS_AN_ORGAN)
    if is_main_term:
        alternatives = _alternatives(parts, is_list=(ends_a_list or is_long) and " " in parts[0].strip())
    else:
        alternatives = _alternatives(parts, is_list=ends_a_list or is_long or lists_conditions)
        shortened = [tuple(word for word in words if word not in word_set("understood")) for words in alternatives]
        alternatives += [()] if alternatives == [("disorder",)] else filter(None, shortened)
    return Title(
        alternatives=tuple(dict.fromkeys(alternatives)),
        optional=frozenset(essential_words(" ".join(bracketed))),
        excluded=essential_words(" ".join(excluded))[1:],
        is_link=is_link,
        is_default=bool(excluded) or printed.startswith("unspecified"),
        is_causal=is_causal,
        is_residual=bool(residuals) and " or " not in text,
    )


def _alternatives(parts: list[str], *, is_list: bool) -> list[Words]:
    """A comma gives another form ("Diabetes, diabetic"), an item of a list, or a further word ("Gout, chronic")."""
    found: list[Words] = _either(parts[0]) if parts else [()]
    first = found[0]
    for part in parts[1:]:
        options = _either(part)
        words = options[0]
        if not words or set(words) <= word_set("taken for granted"):
            continue
        if similar := [word for word in first if _is_form_of(words[0], word)]:
            others = tuple(word for word in first if word != similar[-1]) if len(words) == 1 else ()
            found += [(*others, *option) if first[0] != similar[-1] else (*option, *others) for option in options]
        elif is_list and not set(words) & word_set("qualifier"):
            found += [(*first[:-1], *option) if len(option) == 1 else option for option in options]
        else:
            found = [(*earlier, *option) for earlier in found for option in options]
    return found


def _either(part: str) -> list[Words]:
    """ "Ectopic or molar pregnancy" is either of two pregnancies."""
    if "or" not in part:
        return [essential_words(part)]
    before, *others = map(essential_words, _OR.split(part))
    if not others or not before or not others[-1]:
        return [before or (others[-1] if others else ())]
    after = others[-1]
    if len(before) > 1 and len(after) > 1:
        return [before, after] if len(before) > 2 else [(*before, *after[1:]), (*before[:-1], *after)]
    middles = [before[-1], *(words[0] for words in others if words)]
    return [(*before[:-1], middle, *after[1:]) for middle in middles]


def _is_form_of(word: str, other: str) -> bool:
    shared = min(_SHARED_LETTERS, len(other.removesuffix("i")) or 1)  # "ani" is the Latin of "anus"
    return word[:shared] == other[:shared] or other in synonyms().get(word, ())
