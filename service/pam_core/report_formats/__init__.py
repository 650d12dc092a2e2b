"""A report as JSON, as text for people, and as SARIF or JUnit XML for CI."""

from collections.abc import Callable

import msgspec

from pam_core.report_formats.junit import format_junit
from pam_core.report_formats.sarif import format_sarif
from pam_core.report_formats.text import (
    format_hits,
    format_remarks,
    format_summary,
    format_text,
    format_warnings,
)
from pam_core.reporting.controls import escaped_json
from pam_schemas.options import ReportFormat
from pam_schemas.report import Report

__all__ = [
    "MEDIA_TYPES",
    "format_hits",
    "format_json",
    "format_remarks",
    "format_report",
    "format_summary",
    "format_warnings",
]

MEDIA_TYPES: dict[ReportFormat, str] = {
    "json": "application/json",
    "text": "text/plain",
    "sarif": "application/sarif+json",
    "junit": "application/xml",
}


def format_json(value: object) -> bytes:
    return escaped_json(msgspec.json.encode(value))


_FORMATTERS: dict[ReportFormat, Callable[[Report], bytes]] = {
    "json": format_json,
    "text": format_text,
    "sarif": format_sarif,
    "junit": format_junit,
}


def format_report(report: Report, report_format: ReportFormat) -> bytes:
    """Always UTF-8."""
    return _FORMATTERS[report_format](report)
