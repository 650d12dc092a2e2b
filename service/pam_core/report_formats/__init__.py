"""Writes a report as JSON, as text for people, and as SARIF or JUnit XML for CI."""

import msgspec

from pam_core.report_formats.outcome import format_outcome, what_came_out
from pam_core.report_formats.text import format_text
from pam_core.reporting.controls import escaped_json
from pam_schemas.options import ReportFormat
from pam_schemas.report import Report

MEDIA_TYPES: dict[ReportFormat, str] = {
    "json": "application/json",
    "text": "text/plain",
    "sarif": "application/sarif+json",
    "junit": "application/xml",
}


def format_json(value: object) -> bytes:
    return escaped_json(msgspec.json.encode(value))


def format_report(report: Report, report_format: ReportFormat) -> bytes:
    """Give UTF-8. The formats for CI load their libraries only when they are asked for."""
    if report_format == "sarif":
        from pam_core.report_formats.sarif import format_sarif

        return format_sarif(report)
    if report_format == "junit":
        from pam_core.report_formats.junit import format_junit

        return format_junit(report)
    if report_format == "json":
        return format_json(report)
    sections = (report.conversion, report.repair, report.merge, report.export, report.filter)
    if any((*sections, report.extraction, report.edit)):
        return format_outcome(report, what_came_out(report)).encode()
    return format_text(report).encode()
