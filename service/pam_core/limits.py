"""Bounds what one input may cost."""

import gc
from dataclasses import dataclass, field
from typing import Any

from pam_core.errors import LimitExceeded

MIB = 1 << 20
GIB = 1 << 30


def _limit(default: int, meaning: str) -> Any:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Each field is also a setting: `max_entries` is `PAM_MAX_ENTRIES`."""

    max_unpacked_bytes: int = _limit(
        50 * GIB, "Bytes unpacked from one upload, counted as read and across nested archives."
    )
    max_expansion_ratio: int = _limit(
        200,
        "How many times an upload may grow when unpacked. An archive's first 128 MiB are exempt, "
        "as are the first 32 MiB of a body with `Content-Encoding: gzip`. Beyond 64 MiB, "
        "an archive's values, tags and lines may take five times this ratio once they are parsed.",
    )
    max_entries: int = _limit(500_000, "Files and folders in one upload's archives.")
    max_archive_depth: int = _limit(4, "Archives inside one another.")
    max_path_bytes: int = _limit(4096, "The length of a file's path in an upload, as UTF-8.")
    max_path_depth: int = _limit(64, "Folders inside one another.")
    max_tar_header_bytes: int = _limit(128 * 1024, "The headers of one file in a tar archive.")
    max_document_bytes: int = _limit(2 * GIB, "The size of one PAM document.")
    max_record_bytes: int = _limit(
        512 * MIB, "The size of one record, such as a conversation or a memory."
    )
    max_json_depth: int = _limit(128, "Arrays and objects inside one another.")
    max_html_depth: int = _limit(
        512,
        "Elements open at once in an export's HTML, and the attributes of one. A list item, "
        "quotation or code block counts as eight, and unclosed formatting meets the limit sooner.",
    )
    max_record_faults: int = _limit(10_000, "Faults of one record against the schema, or as JSON.")
    max_text_matches: int = _limit(500_000, "Places to redact in one text.")
    max_report_bytes: int = _limit(64 * MIB, "The size of a report, in its longest format.")

    def require(self, name: str, amount: int, what: str) -> None:
        """Refuse an amount beyond a limit, as in `require("max_entries", 9, "Too many files")`."""
        if amount > getattr(self, name):
            raise self.exceeded(name, what)

    def require_path(self, path: str) -> None:
        size, depth = len(path.encode(errors="replace")), path.count("/") + path.count("\\")
        self.require("max_path_bytes", size, "The path of a file has too many bytes")
        self.require("max_path_depth", depth, "Folders are nested too deeply")

    def require_few_faults(self, count: int) -> None:
        self.require("max_record_faults", count, "One record has too many faults")

    def require_record_size(self, size: int) -> None:
        self.require("max_record_bytes", size, "One record has too many bytes")

    def require_report_size(self, size: int) -> None:
        self.require("max_report_bytes", size, "The report would have too many bytes")

    def require_depth(self, value: object, *, enclosing: int = 0) -> None:
        """Refuse a value that is nested too deeply, counting the `enclosing` containers too."""
        level = [value]
        for _ in range(self.max_json_depth - enclosing):
            # The collector lists what lists and dicts hold, a whole level in one C call.
            level = gc.get_referents(*level)
            if not level:
                return
        if any(isinstance(item, list | dict) for item in level):
            raise self.too_deep()

    def too_deep(self) -> LimitExceeded:
        return self.exceeded("max_json_depth", "The JSON is nested too deeply")

    def exceeded(self, name: str, what: str) -> LimitExceeded:
        return LimitExceeded(
            f"{what}: the limit is {getattr(self, name):,} (PAM_{name.upper()}). "
            "Send less at a time, or have the limit raised."
        )
