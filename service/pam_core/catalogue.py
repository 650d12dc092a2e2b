"""The rules, importers and exporters that exist, and the check of options that name them.

Each function imports what it lists, since every command loads this module as it starts.
"""

from collections.abc import Collection
from functools import cache
from operator import attrgetter

from pam_core.errors import InvalidOption
from pam_schemas.catalogue import ExporterInfo, ImporterInfo, RuleInfo, TargetInfo
from pam_schemas.options import (
    ExportOptions,
    ExtractOptions,
    FilterOptions,
    ImportOptions,
    ValidateOptions,
)


@cache
def rules() -> list[RuleInfo]:
    from pam_core.importer_kit import warnings as importing
    from pam_core.reporting import warnings
    from pam_core.reporting.rules import declared_in
    from pam_core.validation.table import RULES

    others = declared_in(importing, warnings)
    return [RuleInfo(r.code, r.severity, r.summary, r.hint, r.spec) for r in RULES + others]


@cache
def importers() -> list[ImporterInfo]:
    from pam_core.importers import IMPORTERS, PASTED_TEXT

    return [
        *sorted((importer.info for importer in IMPORTERS), key=attrgetter("name")),
        PASTED_TEXT.info,
    ]


def exporters() -> list[ExporterInfo]:
    from pam_core.exporters import EXPORTERS

    return [exporter.info for exporter in EXPORTERS.values()]


def targets() -> list[TargetInfo]:
    from pam_core.exporter_kit.targets import TARGETS

    return list(TARGETS)


def check_splitting(options: ExportOptions) -> None:
    from pam_core.exporter_kit import RecordExporter
    from pam_core.exporters import EXPORTERS

    able = [
        to for to, row in EXPORTERS.items() if isinstance(row, RecordExporter) and row.can_split
    ]
    if options.max_bytes and options.to not in able:
        raise InvalidOption(f"`max_bytes` splits only the results for {', '.join(able)}.")
    if options.max_chars and options.to not in ("digest", "cleanup"):
        raise InvalidOption(
            "`max_chars` is only for `digest` and `cleanup`. Split the others with `max_bytes`."
        )
    if options.since and options.to != "digest":
        raise InvalidOption(
            "`since` is only for `to=digest`. Otherwise, run `filter` with it first."
        )
    check_period(options)


def exports_one_file(options: ExportOptions) -> bool:
    from pam_core.exporters import result_name

    return not result_name(options).endswith(".zip")


def check_period(options: FilterOptions | ExportOptions | ExtractOptions) -> None:
    from pam_core.spec.instants import Period

    Period.between(options.since, getattr(options, "until", None))


def check_rule_codes(options: ValidateOptions) -> None:
    codes = [rule.code for rule in rules()] if options.ignore else []
    for code in dict.fromkeys(options.ignore):
        _require_known("ignore", code, codes)


def check_import_options(options: ImportOptions) -> None:
    if any(word.isspace() for word in getattr(options, "redact_words", None) or ()):
        raise InvalidOption("One of `redact_words` is blank. Leave it out.")
    # Any assistant can write a list of memories, also one whose export no importer reads.
    for option, extra in (("provider", []), ("text_provider", ["other"])):
        if (provider := getattr(options, option)) is not None:
            from pam_core.importers import IMPORTERS

            known = [p for each in IMPORTERS for p in (each.info.provider, *each.platforms) if p]
            _require_known(option, provider, sorted(known) + extra)
    if options.importer is not None:
        versions = [g.version for info in importers() for g in info.generations]
        _require_known("importer", options.importer, versions)


def _require_known(option: str, value: str, known: Collection[str]) -> None:
    if value in known:
        return
    from difflib import get_close_matches

    nearest = get_close_matches(value[:100].lower(), known, n=1, cutoff=0.75)
    advice = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."
    raise InvalidOption(f"`{option}` does not know {value[:100]!r}. {advice}")
