import json

import pytest
from helpers import write_table
from hypothesis import given, strategies
from published_files import FILES, TABULAR, written

from hicu import HicuError, Hierarchy, load_hierarchy
from hicu.hierarchy import limits
from hicu.hierarchy.readers.parsing import _deep_json

DEEP = 5000


def nested(opening, closing):
    return "".join(opening.replace("#", str(at)) for at in range(DEEP)) + closing * DEEP


def chained(entry):
    return "".join(entry.replace("#", str(at)).replace("^", str(at - 1)) for at in range(1, DEEP))


CHAINS = {
    "parents": "code,parent\nn0,\n" + chained("n#,n^\n"),
    "levels": "\n".join(",".join(f"{start}{at}" for at in range(DEEP)) for start in ("l", "n")),
    "obo": "[Term]\nid: n0\n" + chained("[Term]\nid: n#\nis_a: n^\n"),
    "claml": '<ClaML><Class code="n0"/>' + chained('<Class code="n#"><SuperClass code="n^"/></Class>') + "</ClaML>",
    "medic": "# DiseaseName\tDiseaseID\tParentIDs\nx\tn0\t\n" + chained("x\tn#\tn^\n"),
    "fhir": '{"resourceType": "CodeSystem", "concept": [' + nested('{"code": "n#", "concept": [', "]}") + "]}",
    "oncotree": "{" + nested('"n#": {"code": "n#", "name": "x", "children": {', "}}") + "}",
    "tabular": TABULAR.replace("</section>", nested("<diag><name>n#</name>", "</diag>") + "</section>"),
}


@pytest.mark.parametrize("kind", CHAINS)
def test_a_very_deep_file_needs_no_recursion(tmp_path, kind):
    hierarchy = load_hierarchy(written(tmp_path, CHAINS[kind]))
    assert hierarchy.path(f"n{DEEP - 1}")[-DEEP + 1 :] == tuple(f"n{at}" for at in range(DEEP - 1))


def test_a_very_deep_index_needs_no_recursion(tmp_path):
    terms = nested("<term><title>x</title>", "</term>").replace("</term>", "<code>S06</code></term>", 1)
    index = written(tmp_path, f"<ICD10CM.index><letter><mainTerm>{terms}</mainTerm></letter></ICD10CM.index>", "i.xml")
    assert load_hierarchy(written(tmp_path, TABULAR), index)["S06"].synonyms == (", ".join("x" * DEEP),)


@pytest.mark.parametrize("command", ["codes", "inspect", "collapse", "train"])
def test_the_commands_need_no_recursion(tmp_path, run, command):
    tree = written(tmp_path, CHAINS["parents"] + "top,\n", "tree.csv")
    corpus = write_table(tmp_path / "c.csv", [("text", "codes"), *[("deep down", "n4999"), ("high up", "top")] * 10])
    given = (corpus, "--hierarchy", tree)
    arguments = {
        "codes": (tree, "n4999"),
        "inspect": given,
        "collapse": (*given, "--out", tmp_path / "cut.tsv", "--model", "nb"),
        "train": (*given, "--out", tmp_path / "model", "--model", "svc"),
    }
    assert run(command, *arguments[command])[0] == 0


def test_a_hierarchy_past_the_deepest_level_is_refused():
    chain = {f"n{at}": f"n{at - 1}" for at in range(1, 10_000)}
    assert len(Hierarchy.from_parents(chain)) == 10_000
    with pytest.raises(HicuError, match="more than 10,000 levels deep"):
        Hierarchy.from_parents(chain | {"last": "n9999"})


@pytest.mark.parametrize("kind", [kind for kind in FILES if kind != "index"])
def test_every_reader_refuses_too_many_codes(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(limits, "MOST_CODES", 1)
    with pytest.raises(HicuError, match=r"more than 1 .*the limit"):
        load_hierarchy(written(tmp_path, FILES[kind]))


def test_too_long_a_table_is_refused_before_its_rows_are_read(tmp_path):
    with pytest.raises(HicuError, match="more than 2,000,000 lines"):
        load_hierarchy(written(tmp_path, "code,parent\n" + ",x\n" * 2_000_001))


_TEXTS = strategies.text('[]{}"\\NI, ', max_size=4)
_VALUES = strategies.recursive(
    strategies.none() | strategies.integers() | _TEXTS,
    lambda inner: strategies.lists(inner, max_size=3) | strategies.dictionaries(_TEXTS, inner, max_size=3),
    max_leaves=8,
)


@given(_VALUES, strategies.integers(0, 40))
def test_the_parser_for_deep_json_agrees_with_the_standard_one(value, lost):
    def outcome(parse, text):
        try:
            return parse(text)
        except ValueError:
            return ValueError

    whole = json.dumps(value)
    damaged = whole[:lost] + whole[lost + 1 :]
    assert _deep_json(whole) == value
    assert outcome(_deep_json, damaged) == outcome(json.loads, damaged)
