"""All on a made-up distribution. No licensed MedDRA release has been read."""

import pytest
from helpers import write_meddra

import hicu
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.surface_file import read_surface, write_surface


@pytest.fixture
def meddra(tmp_path):
    return hicu.load_hierarchy(write_meddra(tmp_path / "release"))


@pytest.mark.parametrize(("language", "encoding"), [("French", "cp1252"), ("Czech", "utf-8")])
def test_the_path_belongs_to_the_term(tmp_path, language, encoding):
    meddra = hicu.load_hierarchy(write_meddra(tmp_path, language, encoding))
    assert meddra.systems[0].release == "99.1"
    assert meddra.path("90000011") == ("90000400", "90000300", "90000200", "90000001")
    assert meddra.path("90000002") == ("90000401", "90000300", "90000200")
    assert meddra.ancestors("90000001") >= {"90000400", "90000401"}
    assert [meddra[code].title for code in ("90000002", "90000003")] == ["Widget fièvre", 'Gadget "rash"']


def test_answers_give_their_pt_and_primary_soc_and_never_a_non_current_llt(meddra, caplog, tmp_path):
    phrases = {"90000011": "sore widget", "90000012": "widgetalgia", "90000002": "widget fever"}
    corpus = hicu.Corpus(hicu.Document(f"{c}-{n}", text, [c]) for c, text in phrases.items() for n in range(10))
    hicu.train(corpus, meddra, model="svc").save(tmp_path / "model")
    best = [p.to_dict()["suggestions"][0] for p in hicu.Coder.load(tmp_path / "model").suggest(phrases.values())]
    assert [(s["code"], s["pt"]["code"], s["soc"]["title"]) for s in best] == [
        ("90000011", "90000001", "Widget disorders"),
        ("90000001", "90000001", "Widget disorders"),
        ("90000002", "90000002", "Gadget disorders"),
    ]
    assert "90000012 (as 90000001)" in caplog.text


@pytest.mark.parametrize(("depth", "expected"), [(3, ["90000200", "90000002"]), (1, ["90000400", "90000401"])])
def test_a_surface_never_moves_a_term_to_another_soc(meddra, tmp_path, depth, expected):
    tree = LabelTree(meddra, ["90000001", "90000002"])
    write_surface(tree.surface(tree.level(depth)), tmp_path / "cut.tsv", meddra, dict.fromkeys(tree.labels, 1))
    surface = read_surface(tmp_path / "cut.tsv", meddra)
    surface.check(tree.labels, meddra)
    assert [surface.relabel(code, meddra) for code in tree.labels] == expected


def test_the_terminology_alone_answers_with_a_pt_or_a_current_llt(meddra):
    predictions = hicu.train(None, meddra).suggest(["widget disorders", "widgetalgia"])
    assert predictions[1].codes == ("90000001",)
    assert all("pt" in suggestion.groups for prediction in predictions for suggestion in prediction.suggestions)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("MDHIER.ASC", b"$N$", b"$Y$", "exactly one primary path"),
        ("llt.asc", b"Sore widget$90000001", b"Sore widget$90000009", 'line 5: the PT "90000009"'),
        ("llt.asc", b"$$$$$$$N$$", b"", "line 6: expected 10 fields"),
    ],
)
def test_a_damaged_distribution_names_the_file_and_line(tmp_path, name, old, new, message):
    file = write_meddra(tmp_path) / "MedAscii" / name
    file.write_bytes(file.read_bytes().replace(old, new))
    with pytest.raises(hicu.HicuError, match=message):
        hicu.load_hierarchy(tmp_path)
