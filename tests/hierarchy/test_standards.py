from hicu import Hierarchy, load_hierarchy
from hicu.hierarchy.standards import coding_of, is_procedure, system_name
from hicu.hierarchy.system import CodeSystem, Node


def test_icd9_procedures_are_those_of_cmss_list_of_procedures_with_their_headings():
    icd9 = load_hierarchy("icd9cm")
    listed = {code for code in icd9 if f"px:{code}" in icd9[code].aliases}
    assert {code for code in icd9 if is_procedure(icd9, code)} == listed.union(*map(icd9.path, listed))
    assert [system_name(icd9, code) for code in ("37.22", "372.2")] == ["icd9cm-procedures", "icd9cm"]


def test_a_coding_has_the_systems_own_spelling_of_a_code():
    diagnoses = CodeSystem("icd10cm", "April 2026", [Node("B20")])
    procedures = CodeSystem("icd10pcs", "2024", [Node("B20")])
    both = Hierarchy([diagnoses, procedures, CodeSystem("unlisted", "", [Node("5A1D00Z"), Node("T81.4XXA")])])
    assert [coding_of(both, code) for code in both] == [
        ("http://hl7.org/fhir/sid/icd-10-cm", "2026", "B20", False),
        ("http://www.cms.gov/Medicare/Coding/ICD10", "2024", "B20", True),
        ("", "", "5A1D00Z", True),
        ("", "", "T81.4XXA", False),
    ]
