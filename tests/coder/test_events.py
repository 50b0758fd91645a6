import pytest


def coded(coder, text, **options):
    return coder.suggest([text], **options)[0]


@pytest.mark.parametrize(
    "joint",
    [
        " and ",
        ", ",
        ",",
        "/",
        " / ",
        " with ",
        "; ",
        " & ",
        " + ",
        " AND ",
        " w/ ",
        ". ",
        ".",
        " - ",
        "\\",
        " due to ",
        " 2) ",
    ],
)
def test_two_events_are_flagged_and_split_with_their_own_evidence(verbatim_coder, joint):
    text = f"Nausea{joint}headache"
    assert coded(verbatim_coder, text).flags[:1] == ("several_events",)
    split = coded(verbatim_coder, text, split=True)
    assert (split.codes, split.flags[0]) == (("E1", "E2"), "several_events")
    evidence = {s.code: text[slice(*s.evidence[0])] for s in split.suggestions if s.code in split.codes}
    assert evidence == {"E1": "Nausea", "E2": "headache"}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("oedema, peripheral", "E3"),
        ("Edema, peripheral", "E3"),
        ("head and neck cancers", "E6"),
        ("rash, severe", "E10"),
        ("Severe, worsening headache", "E2"),
        ("rash, grade 3", "E10"),
        ("Nausea, CTCAE grade 2", "E1"),
        ("nausea 3/10", "E1"),
        ("rash at 1,000 mg/day", "E10"),
        ("nausea and", "E1"),
    ],
)
def test_a_single_event_stays_whole(verbatim_coder, text, code):
    prediction = coded(verbatim_coder, text, split=True)
    assert prediction.codes == (code,)
    assert "several_events" not in prediction.flags


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("gastric and duodenal ulcers", ("E4", "E5")),
        ("injection site pain and swelling", ("E7", "E8")),
        ("abdominal pain and swelling", ("E12", "E9")),
        ("nausea, rash and headache", ("E1", "E10", "E2")),
        ("oedema, peripheral and headache", ("E3", "E2")),
        ("head and neck cancer, nausea", ("E6", "E1")),
        ("headache, no nausea", ("E2",)),
        ("denies headache or nausea", ()),
    ],
)
def test_each_event_gets_its_code(verbatim_coder, text, codes):
    assert coded(verbatim_coder, text, split=True).codes == codes


def test_a_denied_event_is_flagged_unless_the_denial_is_the_term(verbatim_coder):
    assert "denied" in coded(verbatim_coder, "denies nausea").flags
    assert coded(verbatim_coder, "no therapeutic response").flags == ()


@pytest.mark.parametrize("text", ["nausea headache", "Headache (nausea)", "rash: abdominal pain"])
def test_two_terms_with_no_separator_are_flagged(verbatim_coder, text):
    assert "several_events" in coded(verbatim_coder, text).flags


@pytest.mark.parametrize("text", ["mother had gastric ulcer", "prophylaxis for nausea"])
def test_an_event_that_the_patient_did_not_have_is_flagged(verbatim_coder, text):
    assert "no_event" in coded(verbatim_coder, text).flags


def test_an_answer_that_means_nothing_is_flagged(verbatim_coder):
    prediction = coded(verbatim_coder, "see attached form")
    assert prediction.status == "abstained" or prediction.flags == ("weak_answer",)


def test_a_note_with_several_findings_is_no_verbatim(trained):
    assert coded(trained("svc"), "Has asthma and angina.").flags == ()
