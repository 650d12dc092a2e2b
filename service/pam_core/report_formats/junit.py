"""Writes a report as JUnit XML, with a test case for each finding and each input's verdict."""

from bisect import bisect_left
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pam_core.report_formats.text import by_severity, format_summary, place
from pam_core.reporting.controls import escaped
from pam_schemas.report import Finding, Report, Verdict

_UNLISTED = "It has faults that are counted but not listed. Validate it by itself to see them."


def format_junit(report: Report) -> bytes:
    # A report that is invalid without errors was made under `strict`.
    failing = "error" if report.valid or report.errors else "warning"
    suite = Element("testsuite", name=f"PAM {report.kind}")
    messages = {}
    for verdict in _verdicts(report, report.errors if failing == "error" else report.warnings):
        case = SubElement(suite, "testcase", classname=escaped(verdict.name), name="valid")
        if not verdict.valid:
            SubElement(case, "failure", type="unlisted", message=_UNLISTED)
    for severity, finding in by_severity(report):
        case = _test_case(suite, finding)
        messages[case] = escaped(finding.message)
        lines = (place(finding), f"{severity}: {finding.message}", finding.hint)
        if severity == failing:
            body = SubElement(case, "failure", type=finding.code, message=escaped(finding.message))
        else:
            body = SubElement(case, "system-out")
        body.text = "\n".join(escaped(line) for line in lines if line)
    _name_apart(list(suite), messages)
    totals = {"tests": str(len(suite)), "failures": str(len(suite.findall("*/failure")))}
    suite.attrib |= totals | {"errors": "0", "skipped": "0"}
    SubElement(suite, "system-out").text = format_summary(report)
    suites = Element("testsuites", {"name": "pam-service", **totals})
    suites.append(suite)
    indent(suites)
    xml: bytes = tostring(suites, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"


def _verdicts(report: Report, failures: list[Finding]) -> list[Verdict]:
    """Give the verdicts of the inputs that have no failed test case yet."""
    if not report.inputs:
        return [Verdict(report.kind, True)] if report.valid else []
    failed = sorted(f"{finding.file}/" for finding in failures if finding.file)

    def has_failure(name: str) -> bool:
        nearest = bisect_left(failed, f"{name}/")
        return nearest < len(failed) and failed[nearest].startswith(f"{name}/")

    return [verdict for verdict in report.inputs if verdict.valid or not has_failure(verdict.name)]


def _name_apart(cases: list[Element], messages: dict[Element, str]) -> None:
    """GitLab keeps only the first test case of a name."""
    files = {case: case.attrib["classname"] for case in cases}
    numbers = {case: str(number) for number, case in enumerate(cases, 1)}
    for additions in (files, messages, numbers):
        by_name = defaultdict(list)
        for case in cases:
            by_name[case.attrib["name"]].append(case)
        for name, alike in by_name.items():
            if len({additions.get(case) for case in alike}) > 1:
                for case in alike:
                    case.set("name", f"{name} ({additions.get(case, '')})")


def _test_case(suite: Element, finding: Finding) -> Element:
    file = escaped(finding.file or "")
    name = escaped(f"{finding.code} {finding.pointer}".rstrip())
    case = SubElement(suite, "testcase", classname=file or "bundle", name=name)
    if file:
        case.set("file", file)
    if finding.line:
        case.set("line", str(finding.line))
    return case
