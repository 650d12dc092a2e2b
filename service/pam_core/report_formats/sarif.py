"""Writes a report as SARIF 2.1.0, which code hosts show beside the lines of a file."""

from typing import Any
from urllib.parse import quote

import msgspec

from pam_core import catalogue
from pam_core.documents.layout import STORE_FILE
from pam_core.report_formats.text import by_severity
from pam_core.reporting.controls import escaped_json
from pam_schemas.catalogue import RuleInfo, Severity
from pam_schemas.report import Finding, Report

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def format_sarif(report: Report) -> bytes:
    rules = [rule for rule in catalogue.rules() if rule.code in report.counts]
    indexes = {rule.code: index for index, rule in enumerate(rules)}
    driver = {
        "name": "pam-service",
        "version": report.validator.version,
        "rules": [_rule(rule) for rule in rules],
    }
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(severity, finding, indexes.get(finding.code, -1))
            for severity, finding in by_severity(report)
        ],
        "properties": {"valid": report.valid, "counts": report.counts, "summary": report.summary},
    }
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return escaped_json(msgspec.json.encode(log))


def _rule(rule: RuleInfo) -> dict[str, Any]:
    section = f" See section {rule.spec} of the PAM specification." if rule.spec else ""
    return {
        "id": rule.code,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(rule.summary + section),
        "help": _message(rule.hint),
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(severity: Severity, finding: Finding, rule_index: int) -> dict[str, Any]:
    # Code hosts drop a result with no file, so one about the whole bundle goes to its store.
    physical: dict[str, Any] = {"artifactLocation": {"uri": quote(finding.file or STORE_FILE)}}
    if finding.line:
        physical["region"] = {"startLine": finding.line, "startColumn": finding.column or 1}
    location: dict[str, Any] = {"physicalLocation": physical}
    if finding.pointer:
        location["logicalLocations"] = [{"fullyQualifiedName": finding.pointer}]
    return {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": severity,
        "message": _message(f"{finding.message} {finding.hint}"),
        "locations": [location],
    }


def _message(text: str) -> dict[str, str]:
    """SARIF reads `{0}` as a placeholder and `[text](target)` as a link, and ids can spell both."""
    return {"text": text.translate(str.maketrans({"{": "{{", "}": "}}", "[": "\\[", "]": "\\]"}))}
