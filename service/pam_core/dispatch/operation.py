"""Defines a row of the table of operations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, Literal

from msgspec import Struct

from pam_core.catalogue import check_import_options
from pam_schemas.contents import MemoryListing, SearchResult
from pam_schemas.options import ImportOptions
from pam_schemas.rendering import Rendering
from pam_schemas.report import Report

Result = Report | Rendering | SearchResult | MemoryListing
QueueName = Literal["validations", "conversions"]

Reads = Literal[
    # `task.source`, which the operation opens itself.
    "upload",
    # `task.reader`: the files of one bundle, valid or not.
    "one-bundle",
    # `task.bundles`: each bundle that was sent, which must be valid, and each export, converted.
    "each-bundle",
    # `task.bundle`: all of those as one bundle. It may hold memories that are marked as not
    # exportable. The operation must leave those out, and apply `task.redactor`.
    "unredacted-bundle",
    # `task.bundle`: the same, redacted, and with no chat that repeats such a memory.
    "merged-bundle",
    # `task.bundle`: the same, without those memories, and fit to be saved.
    "clean-bundle",
]


@dataclass(frozen=True, eq=False, kw_only=True)
class Operation:
    # Also that of its route, its command, its jobs' kind and its module in `operations/`.
    name: str
    # One line, then more, for `--help` and the OpenAPI document.
    summary: str
    description: str
    # Each field is a query parameter, a flag and a keyword argument. An operation that takes
    # exports derives it from `ImportOptions`.
    options: type[Struct]
    # A subclass of those, if the command and the Python API take more than the route.
    offline_options: type[Struct] | None = None
    reads: Reads
    result: type[Result] = Report
    # What it makes beside its result: it writes either to `task.output`.
    writes: Literal["bundle", "export"] | None = None
    # Whether, with these options, that is one plain file and no ZIP or folder.
    is_one_file: Callable[[Any], bool] = lambda options: False
    # False spares carrying the attachments of the exports that are converted for it.
    needs_attachments: bool = True
    # False also takes conversations that were sent by themselves.
    needs_store: bool = True
    # Whether text files among the inputs are `task.answers`.
    takes_answers: bool = False
    # None for an operation without a route. On "validations", a small upload is answered at once.
    queue: QueueName | None = "conversions"
    # Refuses options that their types allow, before anything is read.
    check: Callable[[Any], None] = lambda options: None

    def check_options(self, options: Struct) -> None:
        if isinstance(options, ImportOptions):
            check_import_options(options)
        self.check(options)

    @property
    def takes_exports(self) -> bool:
        return self.reads not in ("upload", "one-bundle")

    @property
    def result_name(self) -> str:
        return "report" if self.result is Report else "rendering"

    @property
    def outputs(self) -> tuple[str, ...]:
        """List the names under which a job stores what it made."""
        return (self.result_name, self.writes) if self.writes else (self.result_name,)

    @cache  # noqa: B019 (rows live as long as the process)
    def load(self) -> ModuleType:
        """Import the module only now, so that validating waits for no other operation."""
        return import_module(f"pam_core.operations.{self.name}")
