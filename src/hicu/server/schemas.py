"""The bodies of requests and replies, which also make the OpenAPI description."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from hicu.corpus.documents import length_problem
from hicu.server.store.identity import LONGEST_NAME, reads_back, whole_characters

MOST_IN_A_BATCH = 256
_MOST_CODES = 1000
_LARGEST_VERSION = 2**62  # SQLite's integers end soon after


def _repaired(value: Any) -> Any:
    return whole_characters(value) if isinstance(value, str) else value


def _trainable_id(note_id: str) -> str:
    if reads_back(note_id) != note_id:
        raise ValueError("a corpus would read this id as an empty cell or as a spreadsheet's damage. Choose another")
    return note_id


def _trainable_patient(patient: str) -> str:
    if reads_back(patient) is None:
        raise ValueError("this looks like an id that a spreadsheet has rounded. Give all of its digits")
    return patient


def _trainable_text(text: str) -> str:
    if problem := length_problem(text):
        raise ValueError(problem)
    return text


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_NAME)]
Text = Annotated[str, BeforeValidator(_repaired)]
Codes = Annotated[list[Name], Field(max_length=_MOST_CODES)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Options(_Request):
    top: Annotated[int, Field(ge=0, le=1000, description="How many suggestions to rank.")] = 10
    min_confidence: Annotated[
        float | Annotated[list[float], Field(max_length=10)] | None,
        Field(description="Give the deepest codes that reach this probability. Several give tiers."),
    ] = None
    assignable_only: Annotated[
        bool | None, Field(description="Keep the answer to assignable codes. Without it, the model's default applies.")
    ] = None
    split: Annotated[bool, Field(description="Code each event of a phrase that names several.")] = False
    ancestors: Annotated[bool, Field(description="Give the score of each step of a suggestion's path.")] = False


class EncounterIn(_Request):
    """A value that is not understood is ignored, with a warning."""

    setting: Annotated[Any, Field(description="outpatient, emergency or inpatient.")] = None
    sex: Annotated[Any, Field(description="male or female.")] = None
    age: Annotated[Any, Field(description="In years.")] = None


class NoteIn(EncounterIn):
    text: Text
    id: Text | None = None


class SuggestIn(NoteIn, _Options):
    pass


class BatchIn(EncounterIn, _Options):
    """Its setting, sex and age are for the notes that have none."""

    notes: Annotated[list[NoteIn], Field(max_length=MOST_IN_A_BATCH)]


class Shown(_Request):
    """A code that the reviewer was shown."""

    code: Name
    score: float
    backed_off: bool = False
    in_answer: bool = False


class ReviewerIn(_Request):
    reviewer: Annotated[
        Text | None, Field(max_length=LONGEST_NAME, description="With a personal token, it is the token's owner.")
    ] = None


class ReviewIn(EncounterIn, ReviewerIn):
    note_id: Annotated[Name, AfterValidator(_trainable_id)]
    base_version: Annotated[
        int, Field(ge=0, le=_LARGEST_VERSION, description="The version that was loaded; 0 for a new note.")
    ] = 0
    save_id: Annotated[Name | None, Field(description="Any unique string. With it, a save can be sent twice.")] = None
    text: Annotated[Text, AfterValidator(_trainable_text)]
    patient: Annotated[Text, AfterValidator(_trainable_patient)] = ""
    model: Annotated[Text | None, Field(description="The model that made the suggestions: it must be this one.")] = None
    suggested: list[Shown] = []
    accepted: Annotated[list[Name], Field(description="In reporting order, with the principal diagnosis first.")]
    rejected: list[Name] = []
    finished: bool = False


class NextIn(ReviewerIn):
    skip: Annotated[list[Name], Field(max_length=_MOST_CODES, description="The ids of notes to pass over.")] = []


class ReservationIn(ReviewerIn):
    note_id: Name


class AssignmentIn(ReservationIn):
    to: Annotated[Name | None, Field(description="Who gets the note. Without it, whoever comes next does.")] = None


class CheckIn(_Request):
    codes: Annotated[Codes, Field(description="In reporting order.")]


class PhraseIn(_Request):
    text: Text
    note_id: Annotated[Text, Field(description="The note in hand, whose own review is not looked at.")] = ""


class SynonymIn(ReviewerIn):
    text: Text
    codes: Annotated[Codes, Field(description="With none, the phrase leaves the list.")]


class NextOut(BaseModel):
    """Each field is one that a review takes."""

    note_id: str
    text: str
    patient: str
    setting: str | None
    sex: str | None
    age: float | None
    base_version: int


class SpanOut(BaseModel):
    """Unicode characters of the text, with the end excluded."""

    start: int
    end: int


class SuggestionOut(BaseModel):
    model_config = ConfigDict(extra="allow")

    code: str
    title: str
    path: list[str]
    score: float
    assignable: bool
    backed_off: bool
    evidence: list[SpanOut]
    reasons: list[str]
    system: str


class PredictionOut(BaseModel):
    """A line of `hicu predict`."""

    model_config = ConfigDict(extra="allow")

    id: str
    status: Literal["coded", "abstained", "error"]
    model: str
    codes: list[str]
    suggestions: list[SuggestionOut]
    code_systems: list[dict[str, str]]
    flags: list[str]
    auto: Annotated[bool | None, Field(description="From a certified model: whether it may pass unreviewed.")] = None
    warnings: Annotated[list[str], Field(description="Only where there are some, and not within a batch.")] = []


class BatchOut(BaseModel):
    predictions: list[PredictionOut]
    warnings: Annotated[list[str], Field(description="Only where there are some.")] = []


class CodeOut(BaseModel):
    code: str
    title: str
    assignable: bool


class CodeDetailOut(CodeOut):
    path: list[CodeOut]
    children: list[CodeOut]
    synonyms: list[str]
    replaced_by: list[str]
