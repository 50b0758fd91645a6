"""Each rule, on notes whose findings are marked by hand, as [words|CODE], so that no look-up takes part."""

import random
import re

import numpy as np
import pytest

import hicu
from hicu.corpus.encounter import Encounter
from hicu.corpus.notes import Note
from hicu.decisions.answers import Answer, ScoredCode
from hicu.decisions.findings import Finding
from hicu.guidelines import guidelines_for
from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.patient import described_patient
from hicu.guidelines.icd10cm.tables import table
from hicu.hierarchy.system import CodeSystem, Node
from hicu.text.reader import Reader
from hicu.text.reading import Context, Section
from hicu.text.tokens import Span

MARK = re.compile(r"\[([^|]+)\|([^\]]+)\]")
REPORTABLE = (Section.NONE, Section.ASSESSMENT, Section.PRINCIPAL_DIAGNOSIS)
READER = Reader("english")


@pytest.fixture(scope="module")
def guidelines(icd):
    return guidelines_for(icd)


def coded(guidelines, marked, **encounter):
    """The answer, which must also be free of change when the rules meet it again."""
    text = MARK.sub(r"\1", marked)
    reading = READER.read(text)
    findings = []
    for mark in MARK.finditer(marked):
        start = len(MARK.sub(r"\1", marked[: mark.start()]))
        span = Span(start, start + len(mark[1]))
        word = np.searchsorted(reading.starts, span.end) - 1
        section = Section(reading.section[word])
        findings.append(
            Finding(
                code=mark[2],
                span=span,
                score=0.9,
                statement=int(reading.statement[word]),
                section=section,
                context=Context(int(reading.context[word])),
                reportable=section in REPORTABLE,
            )
        )
    present = dict.fromkeys(f.code for f in findings if f.reportable and not f.context)
    note = Note("n", text, encounter=Encounter(**encounter))
    answer = Answer([ScoredCode(code=code, score=0.9) for code in present])
    answer = guidelines.apply(note, answer, findings, reading=reading)
    assert guidelines.apply(note, answer, findings, reading=reading) == answer
    return answer


def ruled(guidelines, scores):
    return guidelines.apply(Note("n"), Answer([ScoredCode(code=code, score=score) for code, score in scores.items()]))


COMBINATIONS = [
    ("[Hypertension|I10]. [Heart failure|I50.22]. [CKD 4|N18.4].", "I13.0 I50.22 N18.4"),
    ("[CKD 2|N18.2]. [Diabetes|E11.9].", "E11.22 N18.2"),
    ("[Diabetes|E10.9]. [Peripheral neuropathy|G62.9].", "E10.42"),
    ("[Diabetes|E11.9]. [Neuropathy|G62.9].", "E11.40"),
    ("[Diabetes|E11.9]. [Neuropathy|G62.9] due to vincristine.", "E11.9 G62.9"),
    ("[Hypertension|I10]. [CKD|N18.9], not related to her blood pressure.", "I10 N18.9"),
    ("[Hypertension|I10]. [Diabetes|E11.9]. [CKD|N18.9], not due to hypertension.", "I10 E11.22 N18.9"),
    ("[Anemia|D64.9] due to [colon cancer|C18.9].", "C18.9 D63.0"),
    ("[Anemia|D64.9]. [Colon cancer|C18.9].", "D64.9 C18.9"),
    ("[Moderate dementia|F03.B0]. [Alzheimer's disease|G30.9].", "G30.9 F02.B0"),
    ("[Right cataract|H25.11]. [Left cataract|H25.12].", "H25.13"),
]
CAUSES_AND_ADDITIONS = [
    ("[Septic shock|R65.21].", "A41.9 R65.21"),
    ("[Hypertensive heart failure|I11.0].", "I11.0 I50.9"),
    ("HPI: He has [nocturia|R35.1].\nAssessment: [BPH with symptoms|N40.1]", "N40.1 R35.1"),
    ("HPI: He denies [nocturia|R35.1].\nAssessment: [BPH with symptoms|N40.1]", "N40.1"),
    ("[Cardiomyopathy in another disease|I43]. [Acne|L70.0].", "L70.0"),
    ("[Cystitis|N30.00]. The culture grew [E. coli|A49.8].", "N30.00 B96.20"),
    ("[Severe sepsis|R65.20] due to [E. coli|B96.20]. [Pyelonephritis|N10].", "A41.51 N10 R65.20"),
    ("[UTI|N39.0] due to [Klebsiella pneumoniae|J15.0].", "N39.0 B96.1"),
    ("[Neutropenic fever|D70.9].", "D70.9 R50.81"),
    ("[Cystitis|N30.00]. No MRSA.", "N30.00"),
    ("[Pneumonia|J18.9] caused by Pseudomonas.", "J15.1"),
    ("[Cellulitis|L03.90]. [Strep throat|J02.0].", "L03.90 J02.0"),
]
PRUNING = [
    ("[Cough|R05.9] and [fever|R50.9]. [Pneumonia|J18.9].", "J18.9"),
    ("[Right knee pain|M25.561]. [Arthritis of the left knee|M17.12].", "M17.12 M25.561"),
    ("[Left knee pain|M25.562]. [Arthritis of the left knee|M17.12].", "M17.12"),
    ("[Hiccups|R06.6] due to [reflux|K21.9].", "K21.9"),
    ("[Dysphagia|R13.10] due to [Parkinson's disease|G20.A1].", "G20.A1 R13.10"),
    ("[Atrial fibrillation|I48.91], [paroxysmal|I48.0]. [Flutter|I48.92].", "I48.0 I48.92"),
    ("[Anemia|D64.9]: [iron deficiency|D50.9].", "D50.9"),
    ("[Low back pain|M54.50]. [Discitis|M46.46].", "M46.46"),
    ("[Polyneuropathy|G62.9]. [Neuralgia|M79.2].", "G62.9"),
    ("[Low back pain|M54.50], unrelated to her [discitis|M46.46].", "M46.46 M54.50"),
]
HISTORY_AND_STATUS = [
    ("History of [pulmonary embolism|I26.99].", "Z86.711"),
    ("[Colon cancer|C18.9], no recurrence.", "Z85.038"),
    ("[Metastatic colon cancer|C18.9], resected.", "C18.9"),
    ("Mother had [breast cancer|C50.919]. His wife has [asthma|J45.909].", "Z80.3"),
    ("Old [stroke|I63.9] with residual [aphasia|R47.01].", "I69.320"),
    ("Acute [stroke|I63.9] with [aphasia|R47.01].", "I63.9 R47.01"),
    ("[Diabetes|E11.9], takes metformin. Start Ozempic. Insulin was stopped.", "E11.9 Z79.84"),
    ("[Gout|M10.9]: prednisone for 5 days.", "M10.9"),
    ("45 year old on prednisone for chronic [urticaria|L50.8].", "L50.8"),
    ("[Acne|L70.0]. She was on warfarin in 2019. Takes naproxen every day for years.", "L70.0 Z79.1"),
    ("[Long-term use|Z79.2] of warfarin.", "Z79.01"),
    ("[Arteritis|M31.6] on chronic prednisone.", "M31.6 Z79.52"),
    ("Allergies: sulfa, latex\nAssessment: [acne|L70.0]. Doxycycline.", "L70.0 Z88.2 Z91.040"),
    ("[Acne|L70.0]. Penicillin allergy, so doxycycline.", "L70.0 Z88.0"),
    ("[Acne|L70.0]. She had a left knee replacement. DNR.", "L70.0 Z96.652 Z66"),
    ("[Heart block|I44.2]. Refer for a pacemaker.", "I44.2"),
    ("[Obesity|E66.9], BMI 41.5.", "E66.9 Z68.41"),
    ("HPI: She has a pacemaker.\nAllergies: sulfa\nAssessment: [acne|L70.0]", "L70.0"),
    ("History of [opioid dependence|F11.20].", ""),
    ("[Acne|L70.0], BMI 41.5.", "L70.0"),
]
INJURIES = [
    ("[Fell|W19.XXXA]. [Bruised hip|S70.01XD].", "S70.01XD W19.XXXD"),
    ("HPI: [Fell off a ladder|W11.XXXA].\nAssessment: [bruised hip|S70.01XA]", "S70.01XA W11.XXXA"),
    (
        "[Fell|W19.XXXA] while cooking in the kitchen of her apartment: [bruise|S70.01XA].",
        "S70.01XA W19.XXXA Y92.030 Y93.G3",
    ),
    ("[Fell|W19.XXXA].", ""),
]
PREGNANCY_SEX_AND_AGE = [
    ("[UTI|N39.0] at 22 weeks gestation.", "O23.42 Z3A.22"),
    ("[Asthma|J45.909]. She is 30 weeks pregnant.", "O99.513 J45.909 Z3A.30"),
    ("[Asthma|J45.909]. Her pregnancy is incidental; she is pregnant.", "J45.909 Z33.1"),
    ("[Asthma|J45.909] for 30 weeks. Not pregnant.", "J45.909"),
    ("G2P1 at 12 weeks, routine prenatal visit.", "Z34.81 Z3A.12"),
    ("70-year-old man with [breast cancer|C50.912].", "C50.922"),
    ("2-day-old with [jaundice|R17].", "P59.9"),
    ("[Failure to thrive|R62.51] in a 90 yo.", "R62.7"),
]
ORDER = [
    ("HPI: [Gout|M10.9].\nAssessment:\n1. [Acne|L70.0]\n2. [Gout|M10.9]", "L70.0 M10.9"),
    ("Diagnoses:\n- [Acne|L70.0]\n- [Gout|M10.9] (principal)", "M10.9 L70.0"),
    ("[Colon cancer|C18.9]. Here for cycle 2 of chemotherapy.", "Z51.11 C18.9"),
    ("[Colon cancer|C18.9]. Here for review after chemotherapy.", "C18.9"),
    ("[Coronary disease|I25.10]. [NSTEMI|I21.4].", "I21.4 I25.10"),
    ("[Coma|R40.20] from an [opioid overdose|T40.2X1A].", "T40.2X1A R40.20"),
]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [*COMBINATIONS, *CAUSES_AND_ADDITIONS, *PRUNING, *HISTORY_AND_STATUS, *INJURIES, *PREGNANCY_SEX_AND_AGE, *ORDER],
)
def test_a_note_is_coded_by_the_book(guidelines, marked, expected):
    assert " ".join(coded(guidelines, marked).names) == expected


@pytest.mark.parametrize(
    ("marked", "outpatient", "inpatient"),
    [
        ("[Cough|R05.9], probable [pneumonia|J18.9].", "R05.9", "J18.9"),
        ("[Cough|R05.9], possible [COVID-19|U07.1].", "R05.9", "R05.9"),
        ("Possible [embolism|I26.99]. Later the [embolism|I26.99] was ruled out.", "", ""),
        ("Chief complaint: [cough|R05.9]\nAssessment: suspected [asthma|J45.909]", "R05.9", "J45.909"),
        ("Newborn girl, born by cesarean.", "", "Z38.01"),
    ],
)
def test_the_setting_decides(guidelines, marked, outpatient, inpatient):
    assert " ".join(coded(guidelines, marked).names) == outpatient
    assert " ".join(coded(guidelines, marked, setting="inpatient").names) == inpatient


def test_a_long_story_of_no_known_visit_is_only_made_valid(guidelines):
    story = "[Hypertension|I10], [CKD|N18.9], [cough|R05.9], [pneumonia|J18.9]. " + "The patient was seen again. " * 20
    assert set(coded(guidelines, story).names) == {"I12.9", "N18.9", "R05.9", "J18.9"}
    assert set(coded(guidelines, story, setting="outpatient").names) == {"I12.9", "N18.9", "J18.9"}


def test_a_given_sex_goes_before_the_notes(guidelines):
    assert coded(guidelines, "She has [infertility|N97.9].", sex="male").names == ("N46.9",)


@pytest.mark.parametrize(
    ("text", "sex", "age"),
    [
        ("52M with cough", "male", 52),
        ("A 67-year-old retired woman", "female", 67),
        ("47 yo F", "female", 47),
        ("Her 3-year-old son is sick. She has a cough.", None, None),
        ("Temp 101 F for 3 days", None, None),
        ("Asthma since age 7; he is well", "male", None),
    ],
)
def test_the_patient_is_read_from_the_note(text, sex, age):
    assert described_patient(text) == (sex, age)


def test_a_combined_code_has_its_weakest_parts_score_and_each_change_a_reason(guidelines):
    answer = ruled(guidelines, {"I10": 0.9, "I50.9": 0.8, "N18.4": 0.6})
    assert [(scored.code, scored.score) for scored in answer.codes] == [("I13.0", 0.6), ("I50.9", 0.8), ("N18.4", 0.6)]
    assert "I.C.9.a.3" in answer.codes[0].reasons[0]
    assert answer.left_out[0].code == "I10"
    assert answer.left_out[0].reasons[0].startswith("Left out")


def test_of_codes_that_exclude_each_other_the_better_supported_stays(guidelines):
    assert ruled(guidelines, {"E10.65": 0.6, "E11.65": 0.7}).names == ("E11.65",)
    assert ruled(guidelines, {"E10.65": 0.7, "E11.65": 0.6}).names == ("E10.65",)


def test_any_codes_become_a_set_that_passes_the_check_and_stays_as_it_is(guidelines, icd):
    chance = random.Random(0)
    billable = [code for code in icd if icd[code].assignable]
    related = [code_set(f"{row['condition']}; {row['with']}").among(billable) for row in table("combinations")]
    everyday = code_set("A41, D63, E10, E11, F02, F03, G30, I10-I13, I50, J44, J91, N18, R00-R69, W19").among(billable)
    for _ in range(1500):
        pool = [*chance.choice(related), *chance.choice(related)]
        codes = [*chance.choices(pool, k=4), *chance.sample(everyday, 4), *chance.sample(billable, 2)]
        answer = ruled(guidelines, {code: chance.random() for code in codes})
        assert [problem for problem in guidelines.problems(answer.names) if problem.severity == "error"] == [], codes
        assert guidelines.apply(Note("n"), answer) == answer, codes
        assert set(codes) <= {scored.code for scored in (*answer.codes, *answer.left_out)}


def test_backed_off_listed_and_other_systems_codes_pass_through(icd):
    icd10cm = CodeSystem(
        "icd10cm", "", (n for c, n in icd.systems[0].nodes.items() if c[0] in "FGJR"), icd.systems[0].annexes
    )
    both = hicu.Hierarchy([icd10cm, CodeSystem("procedures", "", [Node("0DTJ4ZZ"), Node("F02.80")])])
    alike = both.resolve("icd10cm:F02.80")
    given = [ScoredCode(code=code, score=0.9) for code in ("0DTJ4ZZ", alike, "G30.9", "J18.9")]
    given += [ScoredCode(code="R05", score=0.9, backed_off=True), ScoredCode(code="R50.9", score=0.5, is_listed=True)]
    answer = guidelines_for(both).apply(Note("n"), Answer(given))
    assert answer.names == ("G30.9", alike, "J18.9", "R50.9", "0DTJ4ZZ", "R05")


def test_a_code_that_the_release_lacks_is_never_added():
    tiny = hicu.Hierarchy([CodeSystem("icd10cm", "", [Node("I10"), Node("N18.4")])])
    assert coded(guidelines_for(tiny), "[Hypertension|I10]. [CKD|N18.4], on warfarin.").names == ("I10", "N18.4")


def test_a_site_omits_optional_codes(icd):
    marked = "[Bruise|S70.01XA] from a [fall|W19.XXXA], on warfarin. Father had [diabetes|E11.9]."
    answer = coded(guidelines_for(icd, omit=["external_causes", "long_term_drugs"]), marked)
    assert answer.names == ("S70.01XA", "Z83.3")
    assert {scored.code for scored in answer.left_out} == {"W19.XXXA", "Z79.01"}


def test_a_hierarchy_without_guidelines_has_none():
    assert guidelines_for(hicu.Hierarchy.from_parents({"a": None})) is None


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("drugs", "long_term allergy"),
        ("statuses", "codes"),
        ("organisms", "agent sepsis pneumonia"),
        ("circumstances", "code"),
        ("history", "personal family"),
        ("sex_and_age", "gives"),
        ("combinations", "gives"),
        ("implied", "gives"),
    ],
)
def test_the_tables_give_billable_codes(icd, name, columns):
    given = {code for row in table(name) for column in columns.split() for code in row[column].split()}
    assert {code for code in given if "*" not in code and not (code in icd and icd[code].assignable)} == set()


def test_every_set_in_the_tables_holds_a_code(icd):
    by_category = {}
    for code in icd:
        by_category.setdefault(code[:3], []).append(code)
    for name, columns in {"covered": ("codes", "beside"), "combinations": ("condition", "with")}.items():
        for written in (row[column] for row in table(name) for column in columns):
            codes = code_set(written)
            assert codes.among(code for category in codes.ranges for code in by_category.get(category, ())), written
