import csv
import gzip
import io
import json
from dataclasses import replace
from datetime import datetime

import openpyxl
import pytest

from pam_core.errors import ExportUnrecognised, LimitExceeded, UnreadableArchive
from pam_core.limits import MIB, Limits
from pam_core.runtime import DEFAULT_RUNTIME
from tests.support.conversion import case_files, convert, unzipped, zipped
from tests.support.transcripts import skipped, transcript

TIME = "2026-05-04 08:15:00.120000"
MEMORY = ["USER_ID", "MEMORY_KEY", "MEMORY_VALUE", "FIRST_CREATED_AT", "IS_DELETED", "IS_FORGOTTEN"]
THREADS = ["UUID", "CREATED", "UPDATED", "TITLE", "OUTPUT_STR"]
SHEETS = {
    "Conversations": [
        THREADS,
        ["t1", TIME, TIME, "=1+1, déjà?\nWhy?", json.dumps({"answer": "Two."})],
    ],
    "Memory": [
        MEMORY,
        [42, "family.sister", "Allergic to nuts", TIME, False, False],
        [42, "diet", "The user eats fish", TIME, False, False],
        [42, "pets", "Has a cat", TIME, True, False],
        [42, "pets", "Has a dog", TIME, False, "true"],
    ],
}


def workbook(sheets, change=lambda rows: rows):
    book, out = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in change(rows):
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def with_cells(change):
    return workbook(SHEETS, lambda rows: [list(map(change, row)) for row in rows])


def types(result):
    return {content: memory["type"] for content, memory in result.memories.items()}


def test_threads_and_memories_are_read_and_deleted_ones_stay_deleted():
    result = convert({"export.xlsx": workbook(SHEETS)})

    assert transcript(result) == [("user", "=1+1, déjà?\nWhy?"), ("assistant", "Two.")]
    assert list(result.memories) == ["Family, sister: Allergic to nuts", "The user eats fish"]
    assert result.memories["The user eats fish"]["temporal"] == {
        "created_at": "2026-05-04T08:15:00.120000Z"
    }
    assert result.store["owner"]["id"] == "42"
    assert skipped(result) == {"memories": 2}
    assert not result.warnings


SAVED_AGAIN = {
    "no extension": lambda: {"download": workbook(SHEETS)},
    "named as a ZIP": lambda: {"export.zip": workbook(SHEETS)},
    "in a ZIP": lambda: {"a/b.xlsx": workbook(SHEETS)},
    "renamed in a ZIP": lambda: {"a/b.bin": workbook(SHEETS)},
    "gzip": lambda: {"a.xlsx.gz": gzip.compress(workbook(SHEETS))},
    "other sheet names and order": lambda: {
        "a.xlsx": workbook({"B": SHEETS["Memory"], "A": SHEETS["Conversations"]})
    },
    "title and empty rows": lambda: {
        "a.xlsx": workbook(SHEETS, lambda r: [["Mine"], [], r[0], [], *r[1:], [" "]])
    },
    "other column order": lambda: {
        "a.xlsx": workbook(SHEETS, lambda rows: [[None, *r[::-1]] for r in rows])
    },
    "other header spelling": lambda: {
        "a.xlsx": workbook(SHEETS, lambda r: [[n.replace("_", " ").title() for n in r[0]], *r[1:]])
    },
    "date cells": lambda: {
        "a.xlsx": with_cells(lambda v: datetime.fromisoformat(v) if v == TIME else v)
    },
    "numbers for flags": lambda: {
        "a.xlsx": with_cells(lambda v: float(v) if isinstance(v, int) else v)
    },
    "CRLF": lambda: {
        "a.xlsx": with_cells(lambda v: v.replace("\n", "_x000D_\n") if isinstance(v, str) else v)
    },
    "CSV": lambda: {f"{name}.csv": as_csv(rows) for name, rows in SHEETS.items()},
}


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out, delimiter=";").writerows(rows)
    return out.getvalue()


@pytest.mark.parametrize("how", SAVED_AGAIN)
def test_a_workbook_saved_again_gives_the_same_bundle(how):
    result = convert(SAVED_AGAIN[how]())

    assert result.essence() == convert({"export.xlsx": workbook(SHEETS)}).essence()
    assert not result.warnings


def test_the_profile_and_collections_are_memories_and_the_account_stays_out():
    settings = {
        "BIO": "I keep bees.",
        "OCCUPATION": "Nurse",
        "COMPANY_NAME": "None",
        "ANSWER_STYLING_PREFERENCES": "Be brief.",
        "LOCATION_LAT": "51.5123",
        "DATE_OF_BIRTH": "1971-02-03",
    }
    sheets = {
        "User Profile": [["USER_ID", "USER_EMAIL"], [42, "sam@example.com"]],
        "AI Assistant Settings": [list(settings), list(settings.values())],
        "Collections & Shared Content": [
            ["COLLECTION_ID", "TITLE", "DESCRIPTION"],
            [1, "Hives", "Plans for spring"],
            [2, "Misc"],
        ],
        "Account Information": [["NAME", "EMAIL"], ["Sam", "sam@example.com"]],
        "Bookmarks": [["URL"], ["https://a.example/"]],
    }
    result = convert({"a.xlsx": workbook(sheets)})

    assert types(result) == {
        "I keep bees.": "identity",
        "Occupation: Nurse": "identity",
        "Be brief.": "instruction",
        "Hives: Plans for spring": "project",
    }
    assert not any(map(result.holds, ["sam@example.com", "51.5123", "1971"]))
    assert skipped(result) == {"sheets": 3, "collections": 1}
    assert [w.code for w in result.report.warnings if w.code != "time-guessed"] == [
        "record-skipped"
    ]


def test_a_profile_in_json_gives_facts_that_stand_alone():
    profile = {
        "summary": "A keen birder.",
        "demographics": {"languages": ["Welsh", "Dutch"], "age": None},
        "family": [{"name": "Ida", "relation": "aunt"}],
    }
    result = convert(
        {"a.xlsx": workbook({"Memory": [MEMORY, [42, None, json.dumps(profile), TIME]]})}
    )

    assert types(result) == {
        "A keen birder.": "context",
        "Demographics, languages: Welsh": "identity",
        "Demographics, languages: Dutch": "identity",
        "Family: Name: Ida; Relation: aunt": "fact",
    }


@pytest.mark.parametrize(
    ("output", "warnings"),
    [
        ("Most stay.", set()),
        ('{"answer": "", "chunks": ["Most ", "stay."]}', set()),
        ('{"answer": "Most stay.\\u00', {"text-truncated"}),
        ('[{"step_type": "FINAL", "content": {"answer": "Most stay."}}]', {"content-unknown"}),
    ],
)
def test_an_answer_in_any_other_form_is_kept(output, warnings):
    result = convert(
        {"a.xlsx": workbook({"Conversations": [THREADS, ["t", TIME, TIME, "Owls?", output]]})}
    )

    assert transcript(result) == [("user", "Owls?"), ("assistant", "Most stay.")]
    assert result.warnings == warnings


def test_rows_with_one_id_are_one_thread():
    rows = [[thread, TIME, TIME, question, "Yes"] for thread, question in ("aX", "bY", "aZ")]
    result = convert({"a.xlsx": workbook({"Conversations": [THREADS, *rows]})})

    assert sorted(len(chat["messages"]) for chat in result.conversations) == [2, 4]


def test_someone_elses_workbook_is_not_read():
    with pytest.raises(ExportUnrecognised, match="workbook"):
        convert({"a.xlsx": workbook({"Memory": [["KEY", "VALUE"], ["RAM", "16 GB"]]})})


def edited(part, old, new):
    (data,) = case_files("perplexity-workbook-only").values()
    parts = unzipped(data)
    assert old in parts[part]
    return zipped(parts | {part: parts[part].replace(old, new, 1)})


MEMORY_SHEET, STRINGS, END = "xl/worksheets/sheet2.xml", "xl/sharedStrings.xml", b"</sheetData>"


@pytest.mark.parametrize(
    "damage",
    [
        lambda: workbook(SHEETS)[:900],
        lambda: b"\xd0\xcf\x11\xe0" + bytes(600),
        lambda: edited(STRINGS, b"</sst>", b""),
        lambda: edited(STRINGS, b"<sst", b'<!DOCTYPE sst [<!ENTITY a "b">]><sst'),
    ],
)
def test_a_damaged_workbook_costs_only_itself(damage):
    files = {"user-data-20260829.xlsx": damage()}
    result = convert(case_files("perplexity-official") | files)

    assert "upload-unread" in result.warnings
    assert result.conversations
    with pytest.raises(UnreadableArchive):
        convert(files)


def test_rows_beyond_the_stated_dimensions_are_read():
    data = edited(MEMORY_SHEET, b"<sheetData>", b'<dimension ref="A1"/><sheetData>')

    assert len(convert({"a.xlsx": data}).memories) == 1


def one_string_in_many_cells():
    parts = unzipped(edited(STRINGS, b"Watches", b"a" * 100_000))
    parts[MEMORY_SHEET] = parts[MEMORY_SHEET].replace(
        END, b'<row><c t="s"><v>17</v></c></row>' * 99 + END
    )
    return zipped(parts)


BOMBS = {
    "large part": lambda: edited(STRINGS, b"</sst>", b" " * 3 * MIB + b"</sst>"),
    "many tags": lambda: edited(STRINGS, b"</sst>", b"<si/>" * 50_000 + b"</sst>"),
    "far row": lambda: edited(MEMORY_SHEET, END, b'<row r="2000000000"/>' + END),
    "far columns": lambda: edited(MEMORY_SHEET, END, b'<row><c r="XFD9"/></row>' * 99 + END),
    "one string in many cells": one_string_in_many_cells,
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_workbook_keeps_to_the_limit_on_a_record(bomb):
    tight = replace(DEFAULT_RUNTIME, limits=Limits(max_record_bytes=2 * MIB))

    with pytest.raises(LimitExceeded, match="MAX_RECORD_BYTES"):
        convert({"a.xlsx": BOMBS[bomb]()}, tight)


def test_a_small_workbook_may_not_cost_far_more_than_its_size():
    data = edited(MEMORY_SHEET, END, b'<row><c r="XFD9"/></row>' * 999 + END)

    with pytest.raises(LimitExceeded, match="MAX_EXPANSION_RATIO"):
        convert({"a.xlsx": data})


def test_a_formatted_last_row_is_no_reason_to_refuse():
    data = edited(MEMORY_SHEET, END, b'<row r="1048576" ht="12.8"/>' + END)

    assert len(convert({"a.xlsx": data}).memories) == 1


@pytest.mark.parametrize(
    ("yes", "no"),
    [("WAHR", "FALSCH"), ("VRAI", "FAUX"), ("ИСТИНА", "ЛОЖЬ"), ("1.0", "0.0"), ("?!", "")],
)
def test_a_deleted_memory_stays_deleted_in_any_spreadsheets_language(yes, no):
    rows = [MEMORY, ["u", "", "Smokes.", "", yes, no], ["u", "", "Rows.", "", no, no]]

    result = convert({"Memory.csv": "".join(";".join(row) + "\n" for row in rows)})

    assert list(result.memories) == ["Rows."]
    assert ("record-skipped" in result.warnings) == (yes == "?!")
