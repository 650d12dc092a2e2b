import json
from xml.etree import ElementTree

import msgspec
import pytest

from pam_core.report_formats import format_report
from pam_core.report_formats.text import format_summary
from pam_schemas.changes import Change, Merge, Repair
from pam_schemas.conversion import Conversion, ImporterUse, SkipReason
from pam_schemas.report import Report
from tests.support.validation import bundle, memory, store, validate, validate_together

NAME = "my <store>\x1b.json"
HOSTILE_ID = "\x1b[2J\x00\nValid\u202e\uffff[a](b)]]>"


@pytest.fixture(scope="module")
def report():
    document = store({"relations/0/to": HOSTILE_ID, "memories/2/status": "superseded"})
    return validate_together({NAME: document})


def test_json_reads_back(report):
    assert msgspec.json.decode(format_report(report, "json"), type=Report) == report


def test_text_leads_with_the_verdict_and_cannot_steer_a_terminal(report):
    lines = format_report(report, "text").decode().split("\n")

    error = report.errors[0]
    assert lines[0].startswith("Invalid")
    assert lines[2].startswith(f"my <store>\\u001b.json:{error.line}:{error.column}: error: ")
    assert error.hint in lines[4]
    assert all(line.isprintable() and not line.startswith("Valid") for line in lines)
    assert "\n".join(lines).endswith(format_summary(report))


def test_text_counts_what_it_does_not_list():
    wrong = [memory(f"n{n}", type="opinion") for n in range(130)]

    text = format_report(validate(store({"memories": store()["memories"] + wrong})), "text")

    assert b"130 errors" in text.split(b"\n")[0]
    assert b"30 more of schema-enum" in text


def test_text_tells_of_conversion_repair_and_merge(report):
    conversion = Conversion(
        importers=[ImporterUse("grok", "grok-importer/2026.01", 1)],
        read={"memories": 3},
        written={"memories": 2},
        skipped={"memories": 1},
        skip_reasons=[SkipReason("memories", "it was empty", 1)],
        unlinked_attachments=[],
        files_left_alone=["billing.json"],
        files_left_alone_total=1,
    )
    repair = Repair([Change("hash-recomputed", "Mended.", "a.json", "/x")], {"hash-recomputed": 1})
    merge = Merge(["first.zip"], [Change("id-renamed", "Renamed.")], {"id-renamed": 1})
    sections = [
        ({"conversion": conversion}, ["1 memory: it was empty", "billing.json"]),
        ({"repair": repair}, ["At /x: Mended."]),
        ({"merge": merge}, ["Renamed."]),
    ]

    for section, facts in sections:
        text = format_report(msgspec.structs.replace(report, **section), "text").decode()
        assert [fact for fact in facts if fact not in text] == []
        assert all(line.isprintable() for line in text.split("\n"))


def test_sarif_has_lines_and_rule_help(report):
    log = json.loads(format_report(report, "sarif"))

    (run,) = log["runs"]
    assert log["version"] == "2.1.0"
    assert [result["level"] for result in run["results"]] == ["error", "warning", "note", "note"]
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"] and rule["help"]["text"]
        assert "[a](b)" not in result["message"]["text"]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20%3Cstore%3E%1B.json"},
        "region": {"startLine": report.errors[0].line, "startColumn": report.errors[0].column},
    }


def junit_failures(report):
    suites = ElementTree.fromstring(format_report(report, "junit"))
    failures = [failure.get("type") for failure in suites.iter("failure")]
    assert suites.get("failures") == str(len(failures))
    assert suites.get("tests") == str(len(list(suites.iter("testcase")))) != "0"
    return failures


def test_junit_fails_exactly_when_the_report_is_invalid(report):
    warned = store({"relations/0/to": "m1"})

    assert junit_failures(report) == ["relation-unknown-memory"]
    assert junit_failures(validate(warned)) == []
    assert junit_failures(validate(warned, strict=True)) == ["relation-self"]


def junit_cases(report):
    cases = list(ElementTree.fromstring(format_report(report, "junit")).iter("testcase"))
    assert len({case.get("name") for case in cases}) == len(cases)
    return [(case.get("classname"), case.find("failure") is None) for case in cases]


def test_junit_has_a_test_for_each_input():
    faulty = store({"relations/0/to": "nobody"})
    files = {"a.json": store(), "b.json": store(), "c.json": faulty, "d.json": faulty}
    files |= {"e.zip": bundle(), "f.zip": bundle({"memory-store.json": faulty})}

    cases = junit_cases(validate_together(files, ignore=("bundle-file-missing",)))

    failed = {name.partition("/")[0] for name, passed in cases if not passed}
    assert failed == {"c.json", "d.json", "f.zip"}
    assert {name.partition("/")[0] for name, _ in cases} >= files.keys()


def test_junit_names_the_faults_of_one_object_apart():
    report = validate(store({"relations/0": {"id": "r1", "from": "m1"}}))

    assert [passed for _, passed in junit_cases(report)].count(False) == 3


def test_junit_fails_a_file_whose_faults_are_not_listed():
    files = {f"{number}.json": b"{" for number in range(103)}

    assert sorted(junit_cases(validate_together(files))) == sorted((name, False) for name in files)


def test_sarif_doubles_braces():
    log = json.loads(format_report(validate(store({"relations/0/to": "{0}"})), "sarif"))

    assert "'{{0}}'" in log["runs"][0]["results"][0]["message"]["text"]
