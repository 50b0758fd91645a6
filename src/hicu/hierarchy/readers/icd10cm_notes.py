"""The instructions of ICD-10-CM's tabular list, kept word for word as an annex of the code system."""

from xml.etree.ElementTree import Element

NOTES_ANNEX = "tabular_notes"  # code -> kind -> the text of each note
NOTE_KINDS = {
    "excludes1": "excludes1",
    "excludes2": "excludes2",
    "codeFirst": "code_first",
    "useAdditionalCode": "use_additional",
    "codeAlso": "code_also",
}

Notes = dict[str, dict[str, list[str]]]


def add_notes(notes: Notes, code: str, element: Element) -> None:
    """Keep the notes that stand at a chapter, a section or a code."""
    for child in element:
        if kind := NOTE_KINDS.get(child.tag):
            texts = (" ".join((note.text or "").split()) for note in child)
            notes.setdefault(code, {}).setdefault(kind, []).extend(filter(None, texts))
