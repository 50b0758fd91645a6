"""What we know of each language beyond its stemmer. Words are folded: lower case, without accents."""

from collections.abc import Sequence
from dataclasses import dataclass

from hicu.text.tokens import WORD, fold


def _listed(words: str, mark: str | None = None) -> frozenset[str]:
    return frozenset(word.strip() for word in words.split(mark))


@dataclass(frozen=True)
class Language:
    fillers: frozenset[str] = frozenset()  # words that say nothing about a code
    denies_next: frozenset[str] = frozenset()
    denies_briefly: frozenset[str] = frozenset()  # those of them that stop at a comma, unless a list follows
    last_item: frozenset[str] = frozenset()  # shows that it does
    denies_previous: frozenset[str] = frozenset()
    denies_nothing: frozenset[str] = frozenset()  # longer phrases that only look like a cue
    family: frozenset[str] = frozenset()
    turns: frozenset[str] = frozenset()  # where the reach of a denial ends
    resumes: frozenset[str] = frozenset()  # ends it too, at the start of a clause
    is_: frozenset[str] = frozenset()
    are: frozenset[str] = frozenset()  # before a cue, lets it reach back over a list
    beside: frozenset[str] = frozenset()  # before a relative, shows that the text is not about their health
    patient: frozenset[str] = frozenset()  # where the text returns from a relative to the patient
    endings: str = ""  # number and gender, as a regular expression; without it, words are stemmed in full
    # In the titles of a classification, as regular expressions:
    unspecified: str = "(?!)"  # marks the code to use when the text says no more
    other: str = "(?!)"  # marks the code for what has no code of its own
    excluding: str = "(?!)"  # starts a clause about what the code is not
    either: str = "(?!)"  # joins alternatives: in a classification, "and" means "and/or"
    of: str = "(?!)"  # parts a title's head from what follows it


LANGUAGES = {
    "english": Language(
        fillers=_listed(
            "an and are as at be been by due during for from had has have he her his in into is it its of on or s she "
            "that the their this to was were which with"
        ),
        denies_next=_listed(
            "no, not, without, denies, denied, deny, denying, never, neither, nor, negative for, absence of, free of,"
            "ruled out for, rules out, rule out, ruling out, ruled out a, ruled out any, ruled out the,"
            "doesn t, don t, didn t, hasn t, haven t, isn t, wasn t",
            ",",
        ),
        denies_briefly=_listed("without not"),
        last_item=_listed("or nor"),
        resumes=_listed("has had with history known"),
        is_=_listed("is was"),
        are=_listed("are were"),
        beside=_listed("with by to"),
        denies_previous=_listed(
            "ruled out, negative, absent, excluded, was denied, were denied, is denied, not seen, not found, none,"
            "not present, not observed, not detected, not identified, unlikely",
            ",",
        ),
        denies_nothing=_listed(
            "not only, no change, no changes, no increase, no improvement, without improvement, not improve,"
            "not improved, not respond, not responding, no response, not ruled out, not be ruled out, not excluded,"
            "cannot be ruled out, cannot be excluded, not be excluded, cannot rule out, not rule out, gram negative,"
            "not otherwise, not elsewhere, no doubt, triple negative, not controlled, not well controlled",
            ",",
        ),
        family=_listed(
            "family history, fhx, fh, mother, father, parents, sister, sisters, brother, brothers, sibling, siblings,"
            "aunt, uncle, cousin, grandmother, grandfather, son, daughter, relatives",
            ",",
        ),
        turns=_listed(
            "but, however, although, though, except, apart from, aside from, yet, whereas, while, which, who, because,"
            "reports, endorses, admits, complains, presents, presented, positive for, and has, and had, and was,"
            "and is, he, she, patient, now, due to, secondary to, despite, diagnosed",
            ",",
        ),
        patient=_listed(
            "patient has, patient had, patient is, patient was, personal history, presents, presented, admitted,"
            "reports, reported, says, states, noticed, brought, but he, but she, he has, she has, and has",
            ",",
        ),
        unspecified=r"not otherwise specified|\bnos\b|\buncomplicated\b"
        r"|\b(?:sites?|parts?|type|side|organism) (?:unspecified|not specified)"
        r"|\bunspecified(?: (?:sites?|parts?|type|side|organism|nature|behaviou?r|cause|severity)\b)?",
        other=r"not elsewhere classified|\bnec\b|\bother(?: specified)?\b",
        excluding=r"\b(?:without|except|excluding|not having|other than|with or without)\b|^not\b",
        endings=r"ies|ae|um|[aeiouy]s?|(?<!s)s",
        either=r" (?:and/or|and|or) ",
        of=r" (?:of|in|with|due to) ",
    ),
    "spanish": Language(
        fillers=_listed("al con de del el en es la las lo los o para por que se su sus un una y"),
        denies_next=_listed(
            "no, sin, ni, niega, nego, negaba, nunca, tampoco, ausencia de, negativo para, negativa para,"
            "negativos para, negativas para, descarta, descarto, descartaron, descartan, descartando, descartandose",
            ",",
        ),
        denies_briefly=_listed("sin"),
        last_item=_listed("o ni"),
        resumes=_listed("con presenta presentaba antecedentes"),
        is_=_listed("es fue era resulto"),
        are=_listed("son fueron eran resultaron"),
        beside=_listed("con por celulas celula"),
        denies_previous=_listed(
            "negativo, negativa, negativos, negativas, ausente, ausentes, descartado, descartada, descartados", ","
        ),
        denies_nothing=_listed(
            "no solo, no obstante, sin embargo, sin cambios, sin mejoria, no mejora, no se descarta, sin descartar,"
            "no se puede descartar, gram negativo, gram negativos, sin duda, triple negativo",
            ",",
        ),
        family=_listed(
            "antecedentes familiares, antecedente familiar, historia familiar, madre, padre, padres, hermano, hermana,"
            "hermanos, hermanas, tio, abuelo, abuela, primo, hijo, hija",
            ",",
        ),
        turns=_listed(
            "pero, aunque, salvo, excepto, sino, sin embargo, no obstante, que, porque, debido, acude, consulta,"
            "ingresa, y presenta, y refiere, paciente, diagnosticado, diagnosticada",
            ",",
        ),
        patient=_listed("paciente presenta, antecedentes personales, acude, consulta, ingresa, refiere", ","),
        unspecified=r"\b(?:(?:tipo|localizacion|parte|organismo) )?no especificad[oa]s?\b|\bneom\b|\bsai\b",
        other=r"no clasificad[oa]s? (?:bajo otro concepto|en otra parte)|\botr[oa]s?\b|\bespecificad[oa]s?\b",
        excluding=r"\b(?:sin|excepto|salvo)\b",
        endings=r"ies|ae|um|[aeiouy]s?|(?<!s)s",
        either=r" (?:y/o|y|o) ",
        of=r" (?:de|del|en|con) ",
    ),
}


def language_of(name: str) -> Language:
    """Any other language has no cues, and works without them."""
    return LANGUAGES.get(name, Language())


def likely_language(texts: Sequence[str]) -> str | None:
    """The known language whose fillers are at least an eighth of the words, and more than any other's."""
    words = [word for text in texts[:: len(texts) // 200 + 1] for word in WORD.findall(fold(text[:2000]))]
    uses, name = max((sum(word in own.fillers for word in words), name) for name, own in LANGUAGES.items())
    return name if uses > len(words) / 8 else None
