"""Abbreviations that a text defines, as in "heart failure (HF)", found by the method of Schwartz and Hearst (2003)."""

import re

from hicu.text.tokens import WORD, fold

_BRACKETED = re.compile(r"[(\[]([^()\[\],;]{2,80})(?:[,;][^()\[\]]{0,80})?[)\]]")
_BREAK = re.compile(r"[.;:!?]\s|[()\[\]\n]")


def definitions(text: str) -> dict[str, str]:
    """The long form of each short form. The first definition holds."""
    found: dict[str, str] = {}
    for match in _BRACKETED.finditer(text):
        inside = match[1].strip()
        if inside.islower() and text[max(match.start() - 12, 0) : match.start()].islower():
            continue  # a short form has a capital
        before = _BREAK.split(text[max(match.start() - 200, 0) : match.start()])[-1].strip()
        if _is_short(inside):
            short, long = inside, _long_form(inside, before)
        else:
            short = before.rpartition(" ")[2]
            long = _long_form(short, inside) if _is_short(short) else ""
        if long:
            found.setdefault(short, long)
    return found


def _is_short(form: str) -> bool:
    return 2 <= len(form) <= 10 and form[0].isalnum() and len(form.split()) <= 2 and any(map(str.isupper, form[1:]))


def _long_form(short: str, before: str) -> str:
    """The shortest ending of `before` that holds the short form's letters in order, the first starting a word."""
    letters = [letter for letter in fold(short) if letter.isalnum()]
    starts = [match.start() for match in WORD.finditer(before)]
    for start in reversed(starts[-min(len(letters) + 5, 2 * len(letters) + 1) :]):
        long = before[start:]
        rest = iter(folded := fold(long))
        if folded.startswith(letters[0]) and all(letter in rest for letter in letters):
            return long if len(long) > len(short) and short not in long.split() else ""
    return ""


def expanded(phrase: str, defined: dict[str, str]) -> str:
    """A phrase with each short form written out. One that stands beside its own long form is left as it is."""
    used = sorted((short for short in defined if short in phrase), key=len, reverse=True)

    def long_form(match: re.Match[str]) -> str:
        return match[0] if defined[match[1]] in phrase[: match.start()] else defined[match[1]]

    return re.sub(rf"(?<!\w)({'|'.join(map(re.escape, used))})s?(?!\w)", long_form, phrase) if used else phrase


def singular_acronym(word: str) -> str:
    """`UTIs` is `UTI`. Any other word stays as it is."""
    return word[:-1] if word[:-1].isupper() and word.endswith("s") else word
