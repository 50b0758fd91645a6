"""Small made-up files in the formats of publishers."""

import json

TABULAR = """<?xml version="1.0" encoding="utf-8"?>
<ICD10CM.tabular><version>2031</version>
<chapter><name>19</name><desc>Injury (S00-T88)</desc>
<section id="S00-S09"><desc>Injuries to the head (S00-S09)</desc>
<diag><name>S06</name><desc>Intracranial injury</desc><notes><note>7th characters D and S do not apply</note></notes>
<sevenChrDef><extension char="A">initial encounter</extension><extension char="D">later</extension></sevenChrDef>
<diag><name>S06.1</name><desc>Edema</desc><inclusionTerm><note>Brain swelling</note></inclusionTerm></diag>
<diag><name>S06.2X7</name><desc>Diffuse injury with death</desc></diag>
</diag></section></chapter></ICD10CM.tabular>
"""
INDEX = """<ICD10CM.index><letter><title>E</title>
<mainTerm><title>Edema, edematous<nemod>(pitting)</nemod></title><code>R60.9</code>
<term level="1"><title>brain</title><see>Swelling</see>
<term level="2"><title>traumatic<nemod>(focal)</nemod> NEC</title><code>S06.1X-</code><manif>S06.2X7</manif></term>
</term></mainTerm></letter></ICD10CM.index>
"""
DRUGS = """<ICD10CM.index><indexHeading><head col="1">Substance</head><head col="2">Assault</head></indexHeading>
<letter><mainTerm><title>Widgetol</title><cell col="2">S06.2X7</cell><cell col="3">--</cell></mainTerm></letter>
</ICD10CM.index>
"""


def order_file(*rows):
    return "".join(f"{n:05} {code:7} {flag} {'Short':60} {title}\r\n" for n, (code, flag, title) in enumerate(rows, 1))


CLAML = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE ClaML SYSTEM "ClaML.dtd">
<ClaML version="2.0.0"><Title name="ICD-10-XX" version="2031"/>
<ModifierClass code=".0" modifier="four"><Rubric kind="preferred"><Label>With coma</Label></Rubric></ModifierClass>
<ModifierClass code=".9" modifier="four"><Rubric kind="preferred"><Label>Plain</Label></Rubric></ModifierClass>
<ModifierClass code="0" modifier="five"><Meta name="excludeOnPrecedingModifier" value="four .0"/>
<Rubric kind="preferred"><Label>Stable</Label></Rubric></ModifierClass>
<ModifierClass code="1" modifier="five"><Rubric kind="preferred"><Label>Unstable</Label></Rubric></ModifierClass>
<Class code="E10-E14"><SubClass code="E10"/><SubClass code="E11"/><SubClass code="E12"/>
<ModifiedBy code="five" position="5"/><ModifiedBy code="four" position="4"/>
<Rubric kind="preferred"><Label>Diabète</Label></Rubric></Class>
<Class code="E10"><SuperClass code="E10-E14"/><Rubric kind="preferred"><Label>Type 1</Label></Rubric>
<Rubric kind="preferredLong"><Label>Diabetes, type 1<Reference class="in brackets">H28.0</Reference></Label></Rubric>
<Rubric kind="inclusion"><Label><Fragment>diabetes:</Fragment><Fragment>brittle</Fragment></Label></Rubric>
<Rubric kind="exclusion"><Label>neonatal</Label></Rubric></Class>
<Class code="E11"><ExcludeModifier code="five"/>
<ModifiedBy code="four" all="false"><ValidModifierClass code=".9"/></ModifiedBy></Class>
<Class code="E12"><ExcludeModifier code="five"/><ExcludeModifier code="four"/></Class>
<Class code="8140:3"/>
</ClaML>
"""
OBO = r"""format-version: 1.2
data-version: 2031-01-01
ontology: w

[Term]
id: W:2
name: Ache\, dull ! a comment
alt_id: W:7
synonym: "the \"throb\"" EXACT layperson [url:http\://example.org]
synonym: "discarded" EXACT obsolete_synonym []
is_a: W:1 {source="x"} ! Root
is_a: OTHER:1
relationship: part_of W:3

[Term]
id: W:1
name: Root

[Term]
id: W:3
name: Itch
is_a: W:4

[Term]
id: W:4
is_obsolete: true
replaced_by: W:5

[Term]
id: W:5
is_obsolete: true
replaced_by: W:2

[Term]
id: W:6
is_obsolete: true
replaced_by: W:2
replaced_by: W:3

[Term]
id: W:8
is_obsolete: true

[Term]
id: X:8
is_a: W:1

[Typedef]
id: part_of
"""
# D000002 and D000003 are each under the other.
MESH = [
    ("D000001", "Eye Diseases", "Eye Disease|Disease, Eye", "C11"),
    ("D000002", "Motility", "", "C11.590.810.825|C11.590"),
    ("D000003", "Squint", "", "C11.590.810"),
    ("D000004", "Female", "", ""),
]


def mesh_xml(rows):
    def record(code, name, terms, numbers):
        names = "".join(f"<Term><String>{term}</String></Term>" for term in [name, *terms.split("|")])
        trees = "".join(f"<TreeNumber>{number}</TreeNumber>" for number in numbers.split("|"))
        return (
            f"<DescriptorRecord><DescriptorUI>{code}</DescriptorUI><DescriptorName><String>{name}</String>"
            "</DescriptorName><SeeRelatedList><DescriptorUI>D999999</DescriptorUI></SeeRelatedList>"
            f"<TreeNumberList>{trees}</TreeNumberList><ConceptList><Concept><TermList>{names}</TermList></Concept>"
            "</ConceptList></DescriptorRecord>\n"
        )

    return f"<DescriptorRecordSet>{''.join(record(*row) for row in rows)}</DescriptorRecordSet>"


FHIR = {
    "resourceType": "CodeSystem",
    "id": "widgets",
    "version": "3",
    "property": [{"code": "above", "uri": "http://hl7.org/fhir/concept-properties#parent"}],
    "concept": [
        {
            "code": "A",
            "display": "Aches",
            "property": [{"code": "notSelectable", "valueBoolean": True}],
            "concept": [{"code": "A1", "display": "Headache", "designation": [{"value": "Kopfweh"}]}],
        },
        {"code": "B", "property": [{"code": "child", "valueCode": "A1"}, {"code": "inactive", "valueBoolean": False}]},
        {"code": "B1", "property": [{"code": "above", "valueCode": "B"}]},
        {"code": "B2", "property": [{"code": "subsumedBy", "valueCoding": {"code": "B"}}]},
        {"code": "B3", "property": [{"code": "replaced-by", "valueCode": "B1"}]},
        {"code": "B4", "property": [{"code": "status", "valueCode": "retired"}]},
    ],
}
_GB = {"code": "GB", "name": "Glioblastoma", "parent": "TISSUE", "revocations": ["GBM"], "children": {}}
_TISSUE = {"code": "TISSUE", "name": "Tissue", "parent": None}

FILES = {
    "tabular": TABULAR,
    "index": INDEX,
    "order": order_file(("T07", 0, "Injuries"), ("T07XXXA", 1, "Injuries, initial"), ("U071", 1, "COVID-19")),
    "codes": "A000    Cholera, classical\nA001    Cholera, eltor, type, class\nT07XXXA Injuries, initial\n",
    "pcs": "0016070 Bypass Ventricle to Nose\n0016071 Bypass Ventricle to Sinus\nB020ZZZ Scan of Brain\n",
    "pcs order": order_file(("001", 0, "Nerves, Bypass"), ("0016070", 1, "Bypass Ventricle to Nose")),
    "dx": "0010  Cholera\n4011  Benign hypertension\n",
    "sg": "0001 Ultrasound\n4011 Biopsy\n",
    "claml": CLAML,
    "obo": OBO,
    "mesh table": "".join("\t".join(row) + "\t\n" for row in MESH),
    "mesh xml": mesh_xml(MESH),
    "medic": (
        "# Report created: 2031\n# Fields:\n# DiseaseName\tDiseaseID\tAltDiseaseIDs\tParentIDs\tSynonyms\n#\n"
        'Diseases\tMESH:C\t\t\t\nAche\tMESH:D000001\tOMIM:100\tMESH:C\t"Dull" ache|Pain, dull\n'
    ),
    "fhir": json.dumps(FHIR, indent=1),
    "oncotree": json.dumps({"TISSUE": _TISSUE | {"children": {"GB": _GB}}}),
    "oncotree list": json.dumps([_TISSUE, _GB]),
    "levels": "ATC1 code,ATC1 name,ATC2 code,ATC2 name\nN,Nerves,N02,Analgesics\n,,N03,Antiepileptics\n",
    "named levels": "Category,Subcategory,Code,Title\nHeart,Other,H1,Murmur\nLung,Other,L1,Cough\n",
    "parents": "code,parent,title,synonyms\nA,,Aches,\nA1,A,Headache,Sore head|Cephalalgia\n",
}


def written(folder, text, name="system.txt"):
    (folder / name).write_bytes(text.encode())
    return folder / name
