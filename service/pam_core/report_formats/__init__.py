"""A report as JSON, as text for people, and as SARIF or JUnit XML for CI."""

import msgspec

from pam_core.report_formats.text import format_text, format_warnings
from pam_core.reporting.controls import escaped_json
from pam_schemas.options import ReportFormat
from pam_schemas.report import Report

__all__ = ["MEDIA_TYPES", "format_json", "format_report", "format_warnings"]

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
    return format_json(report) if report_format == "json" else format_text(report)
