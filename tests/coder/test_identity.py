import pytest
from helpers import TREE, notes, write_table

import hicu
from hicu import Corpus, Document


def terms_id(path, synonym):
    write_table(path, [("code", "synonym"), ("L1", synonym)])
    return hicu.train(None, TREE, settings={"synonyms": path}).id


def test_the_id_follows_the_contents_of_a_file_and_not_its_path(tmp_path):
    first = terms_id(tmp_path / "a.csv", "wheeze")
    assert terms_id(tmp_path / "b.csv", "wheeze") == first
    assert terms_id(tmp_path / "a.csv", "tight chest") != first


def test_the_id_follows_evidence_spans():
    plain = notes(40)
    marked = Corpus(Document(d.id, d.text, d.codes, patient=d.patient, spans=[(d.codes[0], 0, 9)]) for d in plain)
    ids = [hicu.train(corpus, TREE, settings={"network": False}).id for corpus in (plain, plain, marked)]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize("change", [{"negation": False}, {"threshold": 0.7}, {"single_label": True}])
def test_the_id_follows_a_setting(change):
    assert hicu.train(None, TREE, settings=change).id != hicu.train(None, TREE).id
