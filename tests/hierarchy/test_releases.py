from datetime import date

import pytest

from hicu import Hierarchy, load_hierarchy
from hicu.hierarchy.releases import ReleaseCheck, period_of
from hicu.hierarchy.system import CodeSystem, Node


def released(**releases):
    return Hierarchy([CodeSystem(name, release, [Node(f"{name}1")]) for name, release in releases.items()])


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("icd10cm", "2026-04-01", "2026-09-30"),
        ("icd10pcs", "2023-10-01", "2024-09-30"),
        ("icd9cm", "2014-10-01", "2015-09-30"),
    ],
)
def test_each_built_in_release_has_its_dates(name, first, last):
    assert [day.isoformat() for day in period_of(load_hierarchy(name).systems[0])] == [first, last]


@pytest.mark.parametrize(
    ("file", "line", "period"),
    [
        ("icd10cm_codes_2027.txt", "I10     Hypertension", ["2026-10-01", "2027-09-30"]),
        ("icd10cm-codes-October-1-2026.txt", "I10     Hypertension", ["2026-10-01", "2027-09-30"]),
        ("icd10cm-codes-April-2024.txt", "I10     Hypertension", ["2024-04-01", "2024-09-30"]),
        ("icd10cm-order-Jan-2021.txt", "00001 I10     1 Hypertension", ["2021-01-01", "2021-09-30"]),
        ("icd10pcs_codes_2026.txt", "0DTJ4ZZ Resection of Appendix", ["2025-10-01", "2026-09-30"]),
        ("CMS29_DESC_LONG_DX.txt", "4019  Hypertension", ["2011-10-01", "2012-09-30"]),
        ("codes.txt", "I10     Hypertension", []),
        ("ours-2020.csv", "code,parent\nI10,", []),
    ],
)
def test_a_download_is_dated_by_its_published_name(tmp_path, file, line, period):
    (tmp_path / file).write_text(line + "\n")
    stored = load_hierarchy(tmp_path / file).systems[0].to_json()
    assert [day.isoformat() for day in period_of(CodeSystem.from_json(stored)) or ()] == period


@pytest.mark.parametrize(
    ("today", "note", "warns"),
    [
        ("2026-09-30", "", False),
        ("2026-10-01", "", True),
        ("2026-03-31", "", True),
        ("2026-10-01", "unknown", True),
        ("2026-10-01", "2026-05-02T10:00:00Z", False),
        ("2026-10-01", "02/05/2026 10:00", False),  # it may be 2 May
        ("2026-10-01", "02MAY2026", False),
        ("2026-05-02", "20190502", True),
        ("2026-05-02", "12/25/2026", True),
    ],
)
def test_a_notes_date_or_else_today_must_lie_within_the_release(caplog, today, note, warns):
    check = ReleaseCheck(released(icd10cm="April 2026"), today=date.fromisoformat(today))
    check.check(note)
    check.check(note)
    assert len(caplog.records) == warns


def test_the_one_warning_gives_a_command_for_every_system_and_no_date_of_a_note(caplog):
    hierarchy = released(icd10cm="April 2026", icd10pcs="2024", unlisted="")
    ReleaseCheck(hierarchy, model="ours").check("2026-11-17")
    [message] = caplog.messages
    assert "hicu update ours --hierarchy icd10cm-2027/ --hierarchy icd10pcs-2027/ --out NEW_MODEL" in message
    assert "cdc.gov" in message and "cms.gov" in message and "11-17" not in message


def test_no_download_is_offered_across_the_change_to_icd10(caplog):
    ReleaseCheck(released(icd9cm="version 32"), today=date(2026, 1, 1)).check()
    ReleaseCheck(released(icd10cm="2026")).check("2012-01-01")
    assert ["replaced ICD-9-CM" in message and "Unpack" not in message for message in caplog.messages] == [True] * 2
