"""Each publisher's format, on made-up files whose names say nothing of it."""

import gzip
import json

import pytest
from published_files import CLAML, DRUGS, FILES, INDEX, OBO, TABULAR, written

import hicu
from hicu import HicuError, load_hierarchy


@pytest.fixture
def load(tmp_path):
    return lambda *kinds: load_hierarchy(*(written(tmp_path, FILES[kind], f"{kind}.txt") for kind in kinds))


def parents(hierarchy):
    return {code: "|".join(hierarchy[code].parents) for code in hierarchy}


@pytest.mark.parametrize("kind", [kind for kind in FILES if kind != "index"])
def test_gzip_a_bom_and_windows_line_ends_change_nothing(tmp_path, load, kind):
    text = "\ufeff" * (kind not in ("dx", "sg")) + FILES[kind].replace("\r\n", "\n").replace("\n", "\r\n") + "\r\n"
    (tmp_path / "packed.gz").write_bytes(gzip.compress(text.encode()))
    assert load_hierarchy(tmp_path / "packed.gz").systems[0].nodes == load(kind).systems[0].nodes


def test_a_tabular_list_adds_seventh_characters_but_none_after_a_death(load):
    icd = load("tabular")
    assert [code for code in icd if icd[code].assignable] == ["S06.1XXA", "S06.1XXD", "S06.2X7A"]
    assert icd.path("S06.1XXA") == ("S00-T88", "S00-S09", "S06", "S06.1")
    assert (icd.name, icd.systems[0].release) == ("icd10cm", "2031")


def test_an_index_adds_terms_whether_named_or_in_the_releases_folder(tmp_path, caplog):
    texts = {"t.xml": TABULAR, "i.xml": INDEX, "d.xml": DRUGS, "order.txt": FILES["order"], "readme.txt": "Read me."}
    files = [written(tmp_path, text, name) for name, text in texts.items()]
    for icd in (load_hierarchy(tmp_path), load_hierarchy(files[2], files[0], files[1])):
        assert icd["S06.1"].synonyms == ("Brain swelling", "Edema, brain, traumatic NEC")
        assert icd["S06.2X7"].synonyms == ("Widgetol, Assault",)
    assert "left out 1 term of codes that this release lacks: R60.9" in caplog.text
    assert hicu.train(None, icd).suggest(["An assault with widgetol."])[0].suggestions[0].code.startswith("S06.2X7")
    with pytest.raises(HicuError, match="Also give icd10cm"):
        load_hierarchy(files[1])
    written(tmp_path, TABULAR, "older.xml")
    with pytest.raises(HicuError, match=r"several releases \(older.xml, t.xml\)"):
        load_hierarchy(tmp_path)


def test_lists_of_codes_hang_from_their_prefixes(load):
    order, codes, pcs = load("order"), load("codes"), load("pcs order")
    assert parents(order) == {"T07": "", "T07.XXXA": "T07", "U07": "", "U07.1": "U07"}
    assert (order["T07"].title, order["T07"].assignable, order.resolve("t07.xxx")) == ("Injuries", False, "T07")
    assert (codes["A00"].title, codes.children("A00")) == ("Cholera", ["A00.0", "A00.1"])
    assert (pcs.name, pcs["001"].title, len(pcs.path("0016070"))) == ("icd10pcs", "Nerves, Bypass", 6)
    assert load("pcs").tops == ["0", "B"]


def test_the_two_icd9_lists_are_told_apart_and_make_one_system(load):
    assert [load(kind).resolve("4011") for kind in ("dx", "sg")] == ["401.1", "40.11"]
    assert load("sg", "dx").matches("4011") == ["401.1", "40.11"]


def test_modifiers_pass_down_in_order_of_position_until_excluded(load):
    icd = load("claml")
    assert [code for code in icd if icd[code].assignable] == ["E12", "8140:3", "E10.01", "E10.90", "E10.91", "E11.9"]
    assert icd.path("E10.91") == ("E10-E14", "E10", "E10.9")
    assert icd["E10.91"].title == "Diabetes, type 1: Plain: Unstable"
    assert (icd["E10"].synonyms, icd.resolve("8140/3")) == (("diabetes brittle",), "8140:3")


def claml(tmp_path, body):
    def value(modifier, code, title, more=""):
        rubric = f'<Rubric kind="preferred"><Label>{title}</Label></Rubric>'
        return f'<ModifierClass code="{code}" modifier="{modifier}">{rubric}{more}</ModifierClass>'

    included = '<Rubric kind="inclusion"><Label><Fragment>peau :</Fragment><Fragment>ulcère</Fragment></Label></Rubric>'
    values = value("four", ".5", "With sores", included) + value("five", "1", "open")
    return load_hierarchy(written(tmp_path, f"<ClaML>{values}{body}</ClaML>"))


def test_a_code_stays_assignable_under_an_optional_modifier_but_not_in_an_excerpt(tmp_path):
    icd = claml(
        tmp_path,
        '<Class code="S72"><ModifiedBy code="five"><Meta name="usage" value="optional"/></ModifiedBy></Class>'
        '<Class code="S72.0"><SuperClass code="S72"/></Class><Class code="S82.0"><ModifiedBy code="five"/></Class>'
        '<Class code="S92"><SubClass code="S92.0"/><ModifiedBy code="five"/></Class>',
    )
    assert [code for code in icd if icd[code].assignable] == ["S72.0", "S72.01", "S82.01"]


def test_a_modifier_brings_its_inclusions_and_never_a_second_dot(tmp_path):
    icd = claml(
        tmp_path,
        '<Class code="E1"><ModifiedBy code="five"/><ModifiedBy code="four"/></Class>'
        '<Class code="E10"><SuperClass code="E1"/><Rubric kind="preferred"><Label>Sugar</Label></Rubric></Class>'
        '<Class code="E11.9"><SuperClass code="E1"/></Class>',
    )
    assert [code for code in icd if icd[code].assignable] == ["E10.51", "E11.91"]
    assert icd["E10.5"].synonyms == ("Sugar: peau ulcère",)


def test_xml_is_read_in_the_encoding_that_it_names(tmp_path):
    (tmp_path / "old.xml").write_bytes(CLAML.replace("UTF-8", "ISO-8859-1").encode("latin-1"))
    assert load_hierarchy(tmp_path / "old.xml")["E10-E14"].title == "Diabète"


def test_an_ontology_keeps_its_live_terms_and_resolves_replaced_ids(load, caplog):
    ontology = load("obo")
    assert parents(ontology) == {"W:2": "W:1", "W:1": "", "W:3": "W:2", "X:8": "W:1"}
    assert (ontology["W:2"].title, ontology["W:2"].synonyms) == ("Ache, dull", ('the "throb"',))
    assert [ontology.matches(f"W:{n}") for n in (4, 5, 6, 7, 8)] == [["W:2"], ["W:2"], ["W:2", "W:3"], ["W:2"], []]
    assert "1 obsolete id with no successor: W:8" in caplog.text
    assert "1 parent that the file lacks: OTHER:1" in caplog.text


def test_a_replaced_label_is_learnt_as_its_successor(load, tmp_path, run):
    phrases = {"W:4": "dull ache", "W:3": "itchy skin"}
    corpus = hicu.Corpus(hicu.Document(f"{c}-{n}", text, [c]) for c, text in phrases.items() for n in range(10))
    hicu.train(corpus, load("obo"), model="svc").save(tmp_path / "model")
    coder = hicu.Coder.load(tmp_path / "model")
    assert (coder.suggest(["dull ache"])[0].codes, coder.hierarchy.resolve("W:4")) == (("W:2",), "W:2")
    assert "Ache, dull" in run("codes", tmp_path / "obo.txt", "W:4")[1]


@pytest.mark.parametrize("kind", ["mesh table", "mesh xml"])
def test_a_mesh_cycle_loses_its_highest_tree_number(load, caplog, kind):
    mesh = load(kind)
    assert parents(mesh) == {"D000001": "", "D000002": "D000001", "D000003": "D000002", "D000004": ""}
    assert mesh[mesh.resolve("MESH:D000001")].synonyms == ("Eye Disease", "Disease, Eye")
    assert "C11.590.810.825: D000002 is not under D000003" in caplog.text


def test_a_mesh_table_may_have_a_title_and_quotes(tmp_path, load):
    text = "Our MeSH\t\t\t\nid\tname\tterms\tnumbers\n" + FILES["mesh table"].replace("Squint", '"Squint"')
    assert load_hierarchy(written(tmp_path, text)).systems[0].nodes == load("mesh table").systems[0].nodes


def test_medic_has_its_header_in_a_comment(load):
    medic = load("medic")
    assert medic.resolve("OMIM:100") == medic.resolve("D000001") == "MESH:D000001"
    assert (medic.sole_root, medic["MESH:D000001"].synonyms) == ("MESH:C", ('"Dull" ache', "Pain, dull"))


def test_fhir_links_concepts_by_nesting_and_by_properties(load):
    fhir = load("fhir")
    assert parents(fhir) == {"A": "", "A1": "A|B", "B": "", "B1": "B", "B2": "B", "B4": ""}
    assert [code for code in fhir if not fhir[code].assignable] == ["A", "B4"]
    assert (fhir.name, fhir["A1"].synonyms, fhir.resolve("B3")) == ("widgets", ("Kopfweh",), "B1")


def test_fhir_follows_a_replacement_within_its_own_system_and_takes_no_definition_for_a_name(tmp_path):
    def replaced(code, system):
        url = "http://hl7.org/fhir/StructureDefinition/codesystem-replacedby"
        return {"code": code, "extension": [{"url": url, "valueCoding": {"system": system, "code": "A"}}]}

    names = [{"use": {"code": use}, "value": f"its {use}"} for use in ("display", "definition")]
    concepts = [{"code": "A", "designation": names}, replaced("B", "urn:ours"), replaced("C", "urn:theirs")]
    resource = {"resourceType": "CodeSystem", "url": "urn:ours", "concept": concepts}
    fhir = load_hierarchy(written(tmp_path, json.dumps(resource)))
    assert (fhir.resolve("B"), fhir.resolve("C"), fhir["A"].synonyms) == ("A", "C", ("its display",))


@pytest.mark.parametrize("kind", ["oncotree", "oncotree list"])
def test_oncotree_resolves_a_revoked_code(load, kind):
    tree = load(kind)
    assert (parents(tree), tree.resolve("GBM")) == ({"TISSUE": "", "GB": "TISSUE"}, "GB")


@pytest.mark.parametrize("name", ["tree.json", "tree.jsonl"])
def test_json_lines_are_still_a_table(tmp_path, name):
    text = '{"code": "A", "parent": null}\n{"code": "B", "parent": "A"}\n'
    assert parents(load_hierarchy(written(tmp_path, text, name))) == {"A": "", "B": "A"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABULAR[:-60], "line 8: the XML is broken"),
        ('<!DOCTYPE ClaML [<!ENTITY a "b">]><ClaML>&a;</ClaML>', "declares entities"),
        ('<?xml version="1.0" encoding="shift_jis"?><ClaML/>', "encoding that the XML names"),
        ("<html></html>", "this XML is not ClaML"),
        ("<ClaML/>", "has no codes"),
        (CLAML.replace('modifier="five"', 'modifier="six"'), 'modifier "five" has no ModifierClass'),
        (OBO.replace("name: Root", "is_a: W:3"), "form a cycle"),
        (OBO.replace("name: Root", "Root"), 'line 17: this is neither "tag: value"'),
        (FILES["fhir"][:-9], r"line \d+: the JSON is broken"),
        (FILES["fhir"].replace('"B4"', "4"), '"code" is stored as int'),
        ('{"resourceType": "ValueSet"}', "Give a CodeSystem"),
        (FILES["codes"] + "Total: 3\n", "line 4: expected a code"),
        ("code,title,parent_id,group\nA,x,,G\n", 'no column named "parent"'),
        ("PK\x03\x04", "Unpack it"),
        ("id,text\n1,x\n", "code and parent, or level_1"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_broken_file_names_the_fault(tmp_path, text, message):
    with pytest.raises(HicuError, match=message):
        load_hierarchy(written(tmp_path, text))


OPTIONAL_USE = '<Rubric kind="text"><Label><Para>These are provided for\n optional use.</Para></Label></Rubric>'


@pytest.mark.parametrize(
    ("on_modifier", "on_category", "on_code"), [(OPTIONAL_USE, "", ""), ("", OPTIONAL_USE, ""), ("", "", OPTIONAL_USE)]
)
def test_a_modifier_is_optional_where_the_text_says_so(tmp_path, on_modifier, on_category, on_code):
    icd = claml(
        tmp_path,
        f'<Modifier code="five">{on_modifier}</Modifier><Class code="B18">{on_category}</Class>'
        f'<Class code="B18.0"><SuperClass code="B18"/><ModifiedBy code="five"/>{on_code}</Class>'
        f'<Class code="V90"><ModifiedBy code="four"/>{OPTIONAL_USE}</Class>',
    )
    assert [code for code in icd if icd[code].assignable] == ["B18.0", "B18.01", "V90.5"]


@pytest.mark.parametrize(
    "qualifiers", ['gci_relation="part_of", gci_filler="T:1"', 'source="a } ! b", gci_filler="T:1", gci_relation="in"']
)
def test_a_conditional_is_a_is_no_parent(tmp_path, qualifiers):
    text = f'[Term]\nid: U:1\nis_a: U:2 {{{qualifiers}}} ! two\n[Term]\nid: U:2\nis_a: U:1 {{source="gci_filler=x"}}\n'
    assert parents(load_hierarchy(written(tmp_path, text))) == {"U:1": "", "U:2": "U:1"}
