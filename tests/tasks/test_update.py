import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import PARENTS, TITLES, TREE, confusable_phrases, notes, write_meddra, write_table
from hypothesis import given, settings, strategies

import hicu
from hicu.coder.card import CHANGES
from hicu.coder.coder import model_of
from hicu.hierarchy.surface import Entry
from hicu.hierarchy.system import CodeSystem, Node
from hicu.io.storage import digest
from hicu.scorers.base import ScoredBatch
from hicu.scorers.carried import CarriedScorer
from hicu.tasks.update.succession import Succession
from hicu.utils.sparse import from_rows

SAMPLES = Path(__file__).parents[1] / "samples/format-1"
TEXTS = [*notes(8, seed=2).texts, *TITLES.values()]
FIRST = {code: Node(code, title, (up,) if (up := PARENTS.get(code)) else ()) for code, title in TITLES.items()}


def release(*nodes, without=(), name="next"):
    """The made-up hierarchy with these nodes put in, and those codes taken out."""
    every = FIRST | {node.code: node for node in nodes}
    return hicu.Hierarchy([CodeSystem(name, "", (node for code, node in every.items() if code not in without))])


def changed(code, **fields):
    return FIRST[code]._replace(**fields)


# H1.2 is removed, H2 replaced, L1 split and S moved.
NEXT = release(
    changed("H2", replaced_by=("H3",), assignable=False),
    Node("H3", "Angina pectoris", ("H",)),
    changed("L1", assignable=False),
    Node("L1.1", "Mild asthma", ("L1",)),
    Node("L1.2", "Severe asthma", ("L1",)),
    changed("S", parents=("L",)),
    without=["H1.2"],
)


def scores(coder, texts=TEXTS):
    return [{s.code: (s.score, s.evidence) for s in p.suggestions} for p in coder.suggest(texts, top=99)]


def listed(report):
    return {(kind, row["code"]): (row["now"], row["answer"]) for kind in CHANGES for row in report[kind]}


def answer(coder, text, **options):
    return set(coder.suggest([text], **options)[0].codes)


@pytest.mark.parametrize("sample", ["cnn", "hicu", "stack-notes", "stack-phrases", "terms"])
def test_every_kind_keeps_its_scores_and_evidence_under_the_new_names(sample, tmp_path):
    old = hicu.Coder.load(SAMPLES / sample)
    new, report = hicu.update(old, NEXT)
    new.save(tmp_path)
    due = [{code.replace("H2", "H3"): own for code, own in row.items() if code != "H1.2"} for row in scores(old)]
    assert scores(new) == scores(hicu.Coder.load(tmp_path)) == due
    assert any("H3" in row for row in due)
    assert listed(report) == {
        ("removed", "H1.2"): ([], None),
        ("replaced", "H2"): (["H3"], "H3"),
        ("split", "L1"): (["L1.1", "L1.2"], "L1"),
        ("moved", "S"): (["L"], "S"),
    }
    assert report["added"] == ["L1.1", "L1.2"]


def test_suggestions_and_back_offs_follow_the_new_tree():
    old = hicu.train(confusable_phrases(400), TREE, dev=confusable_phrases(400, seed=1), model="svc")
    lungs = [Node("R", "Airways"), changed("L1", parents=("R",)), changed("L2", parents=("R",))]
    new, report = hicu.update(old, release(*lungs, without=["L"]))
    assert [answer(coder, "wheezy chest", min_confidence=0.9) for coder in (old, new)] == [{"L"}, {"R"}]
    assert new.suggest(["wheezy chest"])[0].suggestions[0].path == ("R",)
    assert listed(report) == {}  # their heading has a new name, and they are still beneath it


@settings(max_examples=25)
@given(strategies.data())
def test_merged_columns_get_the_best_score_and_its_evidence(data):
    labels = list("abcde")
    names = data.draw(
        strategies.dictionaries(strategies.sampled_from(labels), strategies.sampled_from("xyz"), min_size=1)
    )
    row = strategies.dictionaries(strategies.integers(0, 4), strategies.integers(1, 99).map(lambda n: n / 128))
    rows = data.draw(strategies.lists(row, min_size=1, max_size=3))

    class Fitted:
        def read(self, texts):
            return ScoredBatch(from_rows(rows, 5), lambda row, columns: [rows[row].get(at, 0) for at in columns])

    Fitted.labels = labels
    carried = CarriedScorer(Fitted(), names)
    due = [
        [max(own.get(labels.index(old), 0) for old in names if names[old] == new) for new in carried.labels]
        for own in rows
    ]
    reading = carried.read([""] * len(rows))
    assert sorted(carried.labels) == sorted(set(names.values()))
    assert np.array_equal(reading.scores.toarray(), due)
    assert [reading.evidence(at, range(len(carried.labels))) for at in range(len(rows))] == due


def test_two_codes_merge_into_one(trained):
    new, _ = hicu.update(trained("svc"), release(without=["L2"]), mapping={"l2": "L1"})
    (prediction,) = new.suggest(["Has asthma. Has pneumonia."])
    assert (prediction.codes, answer(new, "Has pneumonia.")) == (("L1",), {"L1"})
    merged = notes(50, seed=2).recoded(lambda code: [code.replace("L2", "L1")])
    assert hicu.evaluate(new, merged)["micro_f1"] > 0.95


@pytest.mark.parametrize(
    ("hierarchy", "mapping", "due"),
    [
        (release(), {"L1": "L2", "L2": "L1"}, {("replaced", "L1"): (["L2"], "L2"), ("replaced", "L2"): (["L1"], "L1")}),
        (release(), {"L1": ""}, {("removed", "L1"): ([], None)}),
        (release(without=["H2"]), {"H2": ["H1.1", "H1.2"]}, {("split", "H2"): (["H1.1", "H1.2"], "H1")}),
        (release(without=["H2"]), {"H2": ["H1.1", "L2"]}, {("split", "H2"): (["H1.1", "L2"], None)}),
        (release(), {"H2": ["H1.1", "L2"]}, {("split", "H2"): (["H1.1", "L2"], None)}),
        (release(changed("S", assignable=False)), None, {("withdrawn", "S"): ([], "S")}),
        (
            release(changed("S", assignable=False, replaced_by=("L1", "H2"))),
            None,
            {("split", "S"): (["L1", "H2"], "S")},
        ),
        (
            release(changed("S", replaced_by=("T",)), Node("T", replaced_by=("U",)), Node("U")),
            None,
            {("replaced", "S"): (["U"], "U")},
        ),
        (release(changed("S", replaced_by=("T",)), Node("T", replaced_by=("S",))), None, {}),
        (release(Node("T", aliases=("S",)), without=["S"]), None, {("replaced", "S"): (["T"], "T")}),
        (release(Node("H11", "", ("H1",)), without=["H1.1"]), None, {}),
        (release(changed("L", parents=("H",))), None, {("moved", "L"): (["H"], "L")}),
    ],
)
def test_each_kind_of_change_is_listed_with_the_code_that_is_now_given(trained, hierarchy, mapping, due):
    new, report = hicu.update(trained("nb"), hierarchy, mapping=mapping)
    assert listed(report) == due
    for (_, code), (_, now) in due.items():
        if code in PARENTS:
            assert answer(new, f"Has {TITLES[code]}.") == {now} - {None}


def test_a_second_update_builds_on_the_first_and_can_bring_back_a_removed_code(trained, tmp_path):
    first, _ = hicu.update(trained("svc"), NEXT, assignable_only=True)
    first.save(tmp_path)
    later = release(Node("H4", "", ("H",)), Node("H5", "", ("H",)), without=["H1.2", "H2"])
    second, report = hicu.update(hicu.Coder.load(tmp_path), later, mapping={"h3": "H4", "h12": "H5"})
    second.save(tmp_path)
    names = {"H2": "H4", "H1.2": "H5"}
    due = [{names.get(code, code): own for code, own in row.items()} for row in scores(trained("svc"))]
    assert scores(hicu.Coder.load(tmp_path)) == due
    assert (report["assignable_only"], report["previous_model"]) == (True, first.id)
    card = (tmp_path / "README.md").read_text("utf-8")
    assert "| replaced | `H2` | `H3` | `H3` |" in card.split("## Update 2")[0]
    assert "| replaced | `H3` | `H4` | `H4` |" in card.split("## Update 2")[1]


def test_the_id_follows_from_the_model_the_release_the_map_and_the_option(trained):
    ways = [{}, {}, {"assignable_only": True}, {"mapping": {"L1": "L1.1"}}]
    ids = [hicu.update(trained("nb"), NEXT, **options)[0].id for options in ways]
    assert ids[0] == ids[1]
    assert len({*ids, trained("nb").id, hicu.update(trained("svc"), NEXT)[0].id}) == 5


@pytest.mark.parametrize("beneath", ["classifier", "dictionary"])
def test_picks_beneath_collapsed_nodes_are_carried_also_when_the_nodes_merge(beneath):
    surface = hicu.Surface(map(Entry, "HLS"))
    old = hicu.train(notes(200, most_codes=1), TREE, model="svc", surface=surface, settings={"beneath": beneath})
    new, report = hicu.update(old, NEXT)
    assert [answer(new, f"Has {TITLES[code]}.") for code in ("H2", "H1.2", "L1", "S")] == [{"H3"}, {"H"}, {"L1"}, {"S"}]
    assert {("replaced", "H2"), ("removed", "H1.2")} <= listed(report).keys()
    # S now lies beneath the collapsed L, and is still a label of its own.
    assert hicu.evaluate(new, hicu.Corpus([hicu.Document("a", "Has sepsis.", ["S"])]))["micro_f1"] == 1
    merged, _ = hicu.update(old, release(), mapping={"L": "H"})
    assert [answer(merged, f"Has {TITLES[code]}.") for code in ("H2", "L2")] == [{"H2"}, {"L2"}]
    doubled, _ = hicu.update(old, release(), mapping={"H2": "S"})
    assert sorted(s.code for s in doubled.suggest(["Has angina."])[0].suggestions) == ["L", "S"]


def test_codes_that_no_release_listed_are_kept():
    corpus = notes(60).recoded(lambda code: [code.replace("S", "LOCAL")])
    new, report = hicu.update(hicu.train(corpus, TREE, model="nb", settings={"unknown_codes": "keep"}), release())
    assert (answer(new, "Has sepsis."), listed(report)) == ({"LOCAL"}, {})


def test_systems_that_spell_a_code_alike_are_told_apart_whatever_their_files_are_called(caplog):
    def systems(year):
        other = CodeSystem(f"px{year}", "", [Node("S", "Suture"), Node("X", "Excision")])
        return [*release(name=f"dx{year}").systems, other]

    old = hicu.train(None, hicu.Hierarchy(systems(1)))
    new, report = hicu.update(old, hicu.Hierarchy(systems(2)[::-1]))
    assert (answer(new, "Suture."), answer(new, "Sepsis."), listed(report)) == ({"px2:S"}, {"dx2:S"}, {})
    new, report = hicu.update(old, hicu.Hierarchy(systems(2)[:1]))
    assert (answer(new, "Suture."), answer(new, "Sepsis.")) == (set(), {"S"})
    assert "from px1 are gone" in caplog.text


def test_a_meddra_term_that_is_retired_or_changes_its_organ_class_is_listed(tmp_path):
    folder = write_meddra(tmp_path)
    old = hicu.train(None, hicu.load_hierarchy(folder))
    (system,) = old.hierarchy.systems
    nodes = system.nodes | {
        "90000011": system.nodes["90000011"]._replace(assignable=False, retired=True),
        "90000002": system.nodes["90000002"]._replace(path=("90000400", "90000300", "90000200")),
    }
    new, report = hicu.update(old, hicu.Hierarchy([CodeSystem("meddra", "99.2", nodes.values())]))
    assert listed(report).keys() == {("replaced", "90000011"), ("moved", "90000002")}
    assert answer(new, "Sore widget") == {"90000001"}


def test_assignable_only_takes_a_split_code_out_of_the_answer_and_leaves_it_in_the_ranking(trained):
    text = "Has asthma. Has sepsis."
    plain, strict = (hicu.update(trained("svc"), NEXT, assignable_only=only)[0] for only in (None, True))
    assert answer(plain, text) == answer(strict, text, assignable_only=False) == {"L1", "S"}
    assert answer(strict, text) == answer(plain, text, assignable_only=True) == {"S"}
    (prediction,) = strict.suggest(["Has asthma."], top=0)
    assert (prediction.status, [(s.code, s.assignable) for s in prediction.suggestions]) == (
        "abstained",
        [("L1", False)],
    )


def test_assignable_only_abstains_in_place_of_a_back_off_to_a_heading():
    tree = release(changed("L", assignable=False))
    coder = hicu.train(confusable_phrases(400), tree, dev=confusable_phrases(400, seed=1), model="svc")
    (prediction,) = coder.suggest(["wheezy chest today"], min_confidence=[0.9, 0.3], assignable_only=True)
    assert (prediction.codes, prediction.suggestions[0].code) == ((), "L")
    assert prediction.tiers in [((0.9, ()), (0.3, (code,))) for code in ("L1", "L2")]


@pytest.mark.parametrize(("sample", "key"), [("cnn", None), ("svc-classifier", "with_picked_codes")])
def test_evaluate_scores_the_answers_that_the_model_gives(sample, key):
    tree = release(changed("H", assignable=False), changed("H2", assignable=False), changed("L1", assignable=False))
    coder, _ = hicu.update(hicu.Coder.load(SAMPLES / sample), tree, assignable_only=True)
    corpus = notes(30, seed=2)
    results = hicu.evaluate(coder, corpus, min_confidence=0.6)
    pairs = [(set(p.codes), set(d.codes)) for p, d in zip(coder.suggest(corpus.texts), corpus, strict=True)]
    due = 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
    assert (results[key] if key else results)["micro_f1"] == pytest.approx(due)
    answered = [bool(p.codes) for p in coder.suggest(corpus.texts, min_confidence=0.6)]
    assert results["by_confidence"][0]["answered"] == pytest.approx(np.mean(answered))


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLES / "nb-dictionary", "model")
    rows = (
        (n.code, "|".join(n.parents), n.title, n.assignable, "|".join(n.replaced_by))
        for n in map(NEXT.__getitem__, NEXT)
    )
    write_table(tmp_path / "next.csv", [("code", "parent", "title", "assignable", "replaced_by"), *rows])
    return tmp_path


UPDATE = ("update", "model", "--hierarchy", "next.csv", "--out")


def test_the_command_lists_the_changes_and_leaves_the_old_folder_alone(here, run):
    def files():
        return {file: digest(file) for file in here.glob("model/**/*.*")}

    before = files()
    status, printed, _ = run(*UPDATE, "new")
    assert (status, files()) == (0, before)
    assert "1 removed, 1 replaced, 1 split, 0 withdrawn, 1 moved" in printed
    assert ["L1", "12", "L1.1,", "L1.2", "L1", "Asthma"] in map(str.split, printed.splitlines())
    write_table(here / "map.csv", [("Old", "New"), ("l1", "l11"), ("Z9", "Z8")])
    _, printed, said = run(*UPDATE, "model", "--map", "map.csv", "--json", "--assignable-only")
    coder = hicu.Coder.load("model")
    assert (json.loads(printed)["model"], answer(coder, "Has asthma.")) == (coder.id, {"L1.1"})
    assert model_of(coder).assignable_only and 'line 3: "Z9" is not a code' in said
    run(*UPDATE, "model", "--no-assignable-only")
    assert not model_of(hicu.Coder.load("model")).assignable_only


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([("from", "to"), ("L1", "L1.1")], 'no column named "old"'),
        ([("old", "new")], "no rows"),
        ([("old", "new"), ("L1", "L9")], 'line 2, column "new": "L9" is not a code in next'),
        ([("old", "new"), ("", "L1")], 'line 2, column "old": the code is empty'),
        ([("old", "new"), ("L1.1", "L1")], "No row of the map has an old code"),
    ],
)
def test_a_bad_map_is_refused_and_nothing_is_written(here, run, rows, words):
    status, _, said = run(*UPDATE, "new", "--map", write_table(here / "map.csv", rows))
    assert (status, words in said, (here / "new").exists()) == (2, True, False)


def test_another_code_system_is_refused(trained):
    with pytest.raises(hicu.HicuError, match="None of the model's codes"):
        hicu.update(trained("nb"), hicu.Hierarchy.from_parents({"X1": "X"}))


def test_a_removed_code_never_becomes_another_old_code_that_is_spelt_like_it():
    lookalike = Node("H11", "Gout", ("H",))
    new, report = hicu.update(hicu.train(None, release(lookalike)), later := release(lookalike, without=["H1.1"]))
    assert listed(report) == listed(hicu.update(new, later)[1]) == {("removed", "H1.1"): ([], None)}
    assert "H11" not in answer(new, "Systolic failure")
    merged = release(lookalike._replace(aliases=("H1.1",)), without=["H1.1"])
    assert answer(hicu.update(new, merged)[0], "Systolic failure") == {"H11"}


@pytest.mark.parametrize("before", [["A"], ["A", "B"]])
def test_a_name_that_another_parent_starts_or_stops_using_is_known_by_its_parent(tmp_path, before):
    def levels(organs):
        rows = [("level_1", "level_2", "level_3"), ("B", "Asthma", ""), *((o, "Infection", "Viral") for o in organs)]
        return hicu.load_hierarchy(write_table(tmp_path / "levels.csv", rows))

    _, report = hicu.update(hicu.train(None, levels(before)), levels(["A", "B"] if before == ["A"] else ["A"]))
    names = {"Infection": "A > Infection", "Viral": "A > Infection > Viral"}
    if before == ["A"]:
        due = {("replaced", short): ([long], long) for short, long in names.items()}
    else:
        due = {("replaced", long): ([short], short) for short, long in names.items()}
        due |= {("removed", "B" + long[1:]): ([], None) for long in names.values()}
    assert listed(report) == due


def test_a_term_that_an_ontology_replaces_by_two_is_split(tmp_path):
    def ontology(*terms):
        stanzas = ["id: X:1\nname: lung", "id: X:2\nname: heart", *terms]
        (tmp_path / "x.obo").write_text("".join(f"[Term]\n{stanza}\n" for stanza in stanzas))
        return hicu.load_hierarchy(tmp_path / "x.obo")

    old = hicu.train(None, ontology("id: X:6\nname: asthma\nis_a: X:1"))
    obsolete = "id: X:6\nis_obsolete: true\nreplaced_by: X:8\nreplaced_by: X:9"
    _, report = hicu.update(old, ontology(obsolete, "id: X:8\nis_a: X:1", "id: X:9\nis_a: X:1"))
    assert listed(report) == {("split", "X:6"): (["X:8", "X:9"], "X:1")}


def test_a_map_row_that_is_cut_short_is_refused_and_one_that_does_nothing_is_named(trained, tmp_path, caplog):
    with pytest.raises(hicu.HicuError, match='line 2: the row ends before the column "new"'):
        hicu.update(trained("nb"), release(), mapping=write_table(tmp_path / "map.csv", [("old", "new"), ("L1",)]))
    hicu.update(trained("nb"), release(), mapping={"L": "H", "S": "H"})
    assert "1 old code that the model has not learnt: L." in caplog.text


def test_a_code_that_was_kept_with_its_padding_becomes_the_listed_one():
    new = hicu.Hierarchy.from_parents({"I10": None})
    old = hicu.Hierarchy([*new.systems, CodeSystem("unlisted", "", [Node("I10X")])])
    assert Succession(old, new, {}).fate("I10X") == ("I10", "replaced", ["I10"])


def test_what_came_with_a_release_is_saved_with_the_updated_model(trained, tmp_path):
    release = CodeSystem("codes", "2", TREE.systems[0].nodes.values(), {"notes": {"H": "See also L"}})
    hicu.update(trained("nb"), hicu.Hierarchy([release]))[0].save(tmp_path / "model")
    assert hicu.Coder.load(tmp_path / "model").hierarchy.systems[0].annexes == release.annexes
