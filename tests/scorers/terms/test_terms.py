import pytest
from helpers import TREE, write_table

import hicu


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Known hypertension.", {"I10"}),
        ("Heart failure.", {"I50.9"}),
        ("Acute on chronic systolic heart failure.", {"I50.23"}),
        ("Failure of the heart, systolic, chronic.", {"I50.22"}),
        ("Type 2 diabetes mellitus.", {"E11.9"}),
        ("Recurrent epistaxes and pnuemonia.", {"R04.0", "J18.9"}),
        ("Iron deficiency anaemia.", {"D50.9"}),
        ("Hypotension.", {"I95.9"}),
        ("Has fever, cough and dysuria.", {"R50.9", "R05.9", "R30.0"}),
        ("Denies fever, cough or dysuria.", set()),
        ("Her mother had psoriasis.", set()),
        ("Family history of diabetes mellitus.", {"Z83.3"}),
        ("We tested for atrial flutter (AFL), which was negative.\nToday AFL is seen.", {"I48.92"}),
        ("All is well.", set()),
    ],
)
def test_the_terminology_alone_codes_a_sentence(icd10, text, codes):
    assert set(icd10.suggest([text])[0].codes) == codes


def test_evidence_is_the_whole_phrase_and_an_abbreviation_counts(icd10):
    text = "😀 Seen for chronic obstructive pulmonary disease (COLD) today.\r\nHis COLD is stable."
    best = icd10.suggest([text])[0].suggestions[0]
    assert best.code == "J44.9"
    assert {text[start:end] for start, end in best.evidence} >= {"chronic obstructive pulmonary disease"}
    assert text.rindex("COLD") in [span.start for span in best.evidence]


def test_scores_are_not_calibrated_and_it_says_so(run, tmp_path):
    write_table(tmp_path / "tree.csv", [("code", "parent", "title"), ("A", "", "Asthma"), ("B", "", "Gout")])
    status, _, said = run("train", "--hierarchy", tmp_path / "tree.csv", "--out", tmp_path / "m")
    assert (status, "not calibrated" in said) == (0, True)
    assert "not calibrated" in (tmp_path / "m/README.md").read_text("utf-8")
    status, output, said = run("predict", tmp_path / "m", "--text", "Gout")
    assert ('"codes": ["B"]' in output, "not calibrated" in said) == (True, True)
    assert run("predict", tmp_path / "m", "--text", "Gout", "--min-confidence", "0.9")[0] == 2


@pytest.mark.parametrize(("switch", "code"), [("negation", "L1"), ("family_history", "H2")])
def test_denied_findings_and_family_history_can_each_be_coded(switch, code):
    coder = hicu.train(None, TREE, settings={switch: False})
    assert coder.suggest(["Denies asthma. Father with angina."])[0].codes == (code,)


def test_users_add_their_own_synonyms_in_any_language(tmp_path):
    table = write_table(
        tmp_path / "own.csv", [("Code", "Synonym"), ("l2", "keuhkokuume"), ("S", "败血症|verenmyrkytys")]
    )
    hicu.train(None, TREE, settings={"synonyms": table, "language": "finnish"}).save(tmp_path / "model")
    table.unlink()
    predictions = hicu.Coder.load(tmp_path / "model").suggest(["Hoidettiin keuhkokuumeen", "诊断为败血症"])
    assert [prediction.codes for prediction in predictions] == [("L2",), ("S",)]


def test_a_synonym_of_an_unknown_code_and_a_hierarchy_with_no_titles_are_refused(tmp_path):
    with pytest.raises(hicu.HicuError, match='line 2, column "code": "Z"'):
        hicu.train(
            None, TREE, settings={"synonyms": write_table(tmp_path / "own.csv", [("code", "synonym"), ("Z", "x")])}
        )
    with pytest.raises(hicu.HicuError, match="no titles"):
        hicu.train(None, hicu.Hierarchy.from_parents({"a": None, "b": None}))
    with pytest.raises(hicu.HicuError, match="Give a corpus"):
        hicu.train(None, TREE, model="svc")
