"""What we know of each language beyond its stemmer. Words are folded: lower case, without accents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hicu.text.tokens import WORD, fold


def word_set(words: str, mark: str | None = None) -> frozenset[str]:
    return frozenset(word.strip() for word in words.split(mark))


@dataclass(frozen=True)
class Language:
    fillers: frozenset[str] = frozenset()  # words that say nothing about a code
    # Words that make a term itself a denial, or one about a family:
    denies_next: frozenset[str] = frozenset()
    denies_previous: frozenset[str] = frozenset()
    family: frozenset[str] = frozenset()
    # For the reach of a cue. The cues themselves are in the data folder.
    last_item: frozenset[str] = frozenset()  # shows that a list goes on after a comma
    and_: frozenset[str] = frozenset()
    contrast: frozenset[str] = frozenset()
    cause: frozenset[str] = frozenset()  # a cue that looks back goes no further
    is_: frozenset[str] = frozenset()
    are: frozenset[str] = frozenset()  # before a cue, lets it reach back over a list
    auxiliaries: frozenset[str] = frozenset()  # may stand between a finding and the cue after it
    after_verdict: frozenset[str] = frozenset()  # after a cue, shows that its finding came before it
    after_phrase: frozenset[str] = frozenset()  # ends a noun phrase
    prose: frozenset[str] = frozenset()  # subjects, verbs and orders: what the name of a problem does not have
    lead_ins: frozenset[str] = frozenset()  # before a colon, shows that a cue's findings are still to come
    visit: frozenset[str] = frozenset()  # shows that a sentence is about why the patient has come
    yes: frozenset[str] = frozenset()  # replies on a form
    no: frozenset[str] = frozenset()
    after_no: frozenset[str] = frozenset()  # may follow a reply: "none known"
    before_person: frozenset[str] = frozenset()
    beside: frozenset[str] = frozenset()  # before a person, shows that the text is not about their health
    in_: frozenset[str] = frozenset()  # before a person, shows that their finding came first
    tests: frozenset[str] = frozenset()  # plurals: "flu and strep swabs negative" is about a list
    to: frozenset[str] = frozenset()
    who: frozenset[str] = frozenset()
    # For the ends of lines and sentences:
    connectives: frozenset[str] = frozenset()  # no statement ends with one
    heads: frozenset[str] = frozenset()  # no statement starts with one
    modifier: re.Pattern[str] = re.compile("(?!)")  # a word that waits for its noun
    titles: frozenset[str] = frozenset()  # as written; the stop after one ends no sentence
    never_last: frozenset[str] = frozenset()  # the same, in any letter case
    shortened: frozenset[str] = frozenset()  # the same, unless a capital follows
    species: frozenset[str] = frozenset()  # follows an initial: E. COLI
    endings: str = ""  # number and gender, as a regular expression; without it, words are stemmed in full
    # In the titles of a classification, as regular expressions:
    unspecified: str = "(?!)"  # marks the code to use when the text says no more
    other: str = "(?!)"  # marks the code for what has no code of its own
    excluding: str = "(?!)"  # starts a clause about what the code is not
    either: str = "(?!)"  # joins alternatives: in a classification, "and" means "and/or"
    of: str = "(?!)"  # parts a title's head from what follows it


LANGUAGES = {
    "english": Language(
        fillers=word_set(
            "an and are as at be been by due during for from had has have he her his in into is it its of on or s she "
            "that the their this to was were which with"
        ),
        denies_next=word_set(
            "no, not, without, denies, denied, deny, denying, never, neither, nor, negative for, absence of, free of,"
            "ruled out for, rules out, rule out, ruling out, ruled out a, ruled out any, ruled out the,"
            "doesn t, don t, didn t, hasn t, haven t, isn t, wasn t",
            ",",
        ),
        denies_previous=word_set(
            "ruled out, negative, absent, excluded, was denied, were denied, is denied, not seen, not found, none,"
            "not present, not observed, not detected, not identified, unlikely",
            ",",
        ),
        family=word_set(
            "family history, fhx, fh, mother, father, parents, sister, sisters, brother, brothers, sibling, siblings,"
            "aunt, uncle, cousin, grandmother, grandfather, son, daughter, relatives",
            ",",
        ),
        last_item=word_set("or nor"),
        and_=word_set("and"),
        contrast=word_set("but however although though otherwise because which meanwhile given due secondary"),
        cause=word_set("with due secondary after following"),
        is_=word_set("is was has"),
        are=word_set("are were have both all"),
        auxiliaries=word_set(
            "is was are were has have had been be being both all also now since then later subsequently completely "
            "fully effectively essentially definitively considered thought felt deemed seems seem appears appear "
            "remains remain came back returned still very highly most more less quite strongly clinically and but it "
            "this which that to"
        ),
        after_verdict=word_set(
            "except by on with after at in given as based per via and but since following today yesterday now so prior "
            "before during over within without x twice here though although because spontaneously completely"
        ),
        after_phrase=word_set(
            "with and or but for on in at to who which that is was are were has had now since after due from "
            "presents presenting here complicated"
        ),
        prose=word_set(
            "i we he she they you it this there patient pt is are was were has have had will would should can could "
            "may does did do been continue continues continued start started begin stop stopped hold increase "
            "decrease reduce raise check recheck repeat order ordered obtain refer referred referral recommend "
            "recommended advise advised discussed reviewed counseled encouraged prescribed give given take takes "
            "taking return call follow monitor consider avoid schedule refill reports states denies presents feels "
            "stable improving improved worsening worse better controlled unchanged persists present doing "
            "include includes included"
        ),
        lead_ins=word_set(
            "following these below symptoms signs have has develop develops experience experiences notice notices "
            "include includes including as of for any occur occurs are"
        ),
        visit=word_set("presents presented presenting admitted came comes attended consulted here"),
        yes=word_set("yes y true present positive pos"),
        no=word_set("no n 0 false denied denies absent none negative neg never nil"),
        after_no=word_set("history of any known reported noted evidence"),
        before_person=word_set(
            "a an the his her their my your our patient pt s own both one two three 1 2 3 maternal paternal older "
            "younger elder twin half great late biological adult"
        ),
        beside=word_set("with by to per from called told informed asked updated"),
        in_=word_set("in"),
        tests=word_set("swabs tests cultures serologies studies panels screens titers markers antigens antibodies"),
        to=word_set("to from"),
        who=word_set("who whose"),
        connectives=word_set("a an and as at by for from his her in into nor of on or the to with without any vs"),
        heads=word_set(
            "disease disorder syndrome failure mellitus deficiency insufficiency infarction embolism fibrillation"
        ),
        modifier=re.compile(
            r"\w{3,}(?:ic|ary|ive|ous|ular|ial|nal|ral|cal|eal|tal|smal|imal|dal|gal)|acute|severe|mild|moderate|left|right|upper|lower"
            r"|type|stage|grade|denies|no|not|is|was|has|had"
        ),
        titles=word_set("Dr Drs DR Mr Mrs MRS Ms Prof St"),
        never_last=word_set("vs e.g i.e h.o s.p c.o r.o approx poss prob susp incl esp"),
        shortened=word_set(
            "pt pts lt rt hx dx fx sx tx abd bilat ant post sup inf lat med prox dist ext neg pos chr sev mod min "
            "max wk wks mo mos yr yrs hr hrs tab tabs cap resp temp freq eval prev sig spp sp etc fam degen"
        ),
        species=word_set("coli pylori diff difficile aureus pneumoniae influenzae faecalis aeruginosa albicans"),
        unspecified=r"not otherwise specified|\bnos\b|\buncomplicated\b"
        # Where a site follows "without ...", the site still counts.
        r"|\bwithout (?:foreign body(?= of )|(?:\w+ ){1,2}(?=of (?:left|right|unspecified)\b))"
        r"|\b(?:sites?|parts?|type|side|organism) (?:unspecified|not specified)"
        r"|\bunspecified(?: (?:sites?|parts?|type|side|organism|nature|behaviou?r|cause|severity)\b)?",
        other=r"not elsewhere classified|\bnec\b|\bother(?: specified)?\b",
        excluding=r"\b(?:without|except|excluding|not having|other than|with or without)\b|^not\b",
        endings=r"ies|ae|um|[aeiouy]s?|(?<!s)s",
        either=r" (?:and/or|and|or) ",
        of=r" (?:of|in|with|due to) ",
    ),
    "spanish": Language(
        fillers=word_set("al con de del el en es la las lo los o para por que se su sus un una y"),
        denies_next=word_set(
            "no, sin, ni, niega, nego, negaba, nunca, tampoco, ausencia de, negativo para, negativa para,"
            "negativos para, negativas para, descarta, descarto, descartaron, descartan, descartando, descartandose",
            ",",
        ),
        denies_previous=word_set(
            "negativo, negativa, negativos, negativas, ausente, ausentes, descartado, descartada, descartados", ","
        ),
        family=word_set(
            "antecedentes familiares, antecedente familiar, historia familiar, madre, padre, padres, hermano, hermana,"
            "hermanos, hermanas, tio, abuelo, abuela, primo, hijo, hija",
            ",",
        ),
        last_item=word_set("o ni"),
        and_=word_set("y"),
        contrast=word_set("pero aunque"),
        cause=word_set("con"),
        is_=word_set("es fue era resulto"),
        are=word_set("son fueron eran resultaron"),
        auxiliaries=word_set("es fue era resulto son fueron eran resultaron ha han sido siendo tambien"),
        lead_ins=word_set("de para siguiente siguientes"),
        visit=word_set("acude acudio consulta ingresa ingreso"),
        yes=word_set("si"),
        no=word_set("no"),
        before_person=word_set("su sus el la los las un una"),
        beside=word_set("con por celulas celula"),
        who=word_set("que"),
        connectives=word_set("y o de ni con del"),
        titles=word_set("Dr Dra Sr Sra"),
        unspecified=r"\b(?:(?:tipo|localizacion|parte|organismo) )?no especificad[oa]s?\b|\bneom\b|\bsai\b",
        other=r"no clasificad[oa]s? (?:bajo otro concepto|en otra parte)|\botr[oa]s?\b|\bespecificad[oa]s?\b",
        excluding=r"\b(?:sin|excepto|salvo)\b",
        endings=r"ies|ae|um|[aeiouy]s?|(?<!s)s",
        either=r" (?:y/o|y|o) ",
        of=r" (?:de|del|en|con) ",
    ),
}
_UNKNOWN = Language()


def language_of(name: str) -> Language:
    """Any other language has no cues, and works without them."""
    return LANGUAGES.get(name, _UNKNOWN)


def likely_language(texts: Sequence[str]) -> str | None:
    """The known language whose fillers are at least an eighth of the words, and more than any other's."""
    words = [word for text in texts[:: len(texts) // 200 + 1] for word in WORD.findall(fold(text[:2000]))]
    uses, name = max((sum(word in own.fillers for word in words), name) for name, own in LANGUAGES.items())
    return name if uses > len(words) / 8 else None
