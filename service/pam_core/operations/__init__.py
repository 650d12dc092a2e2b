"""Each operation is a module or package with a function `run(task)`. None imports another."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar

from pam_core.documents.writers import FileWriter
from pam_core.reporting.rules import Fault
from pam_core.runtime import Runtime, Signer
from pam_core.sources import Source
from pam_schemas.changes import Merge
from pam_schemas.report import Report

if TYPE_CHECKING:  # Validating a small file should not wait for these to load.
    from pam_core.bundles.bundle import Bundle
    from pam_core.bundles.reader import BundleReader
    from pam_core.redaction import Redactor

Options = TypeVar("Options", covariant=True)


@dataclass
class Task(Generic[Options]):
    """Holds what an operation works with. Its row in the table says which inputs are filled in."""

    options: Options
    # The upload, as it was sent.
    source: Source
    # Where the result goes, for an operation that writes one.
    out: FileWriter | None = None
    # Set if the caller asked for a signature.
    signer: Signer | None = None
    # The files of one bundle, valid or not.
    reader: "BundleReader" = field(init=False)
    bundles: list["Bundle"] = field(default_factory=list)
    # What the caller asked to redact, and what the inputs remember as redacted.
    redactor: "Redactor" = field(init=False)
    # The paths of links, and of files that lie outside every bundle.
    left_out: list[str] = field(default_factory=list)
    # The name and the text of each answer to a digest.
    answers: list[tuple[str, str]] = field(default_factory=list)
    # The report on converting the exports among the inputs, if there were any.
    conversion: Report | None = None
    # The account of merging the inputs, and what it warned of.
    merge: Merge | None = None
    warnings: list[Fault] = field(default_factory=list)

    @property
    def runtime(self) -> Runtime:
        return self.source.runtime

    @property
    def bundle(self) -> "Bundle":
        """Give the input of an operation that takes one."""
        (bundle,) = self.bundles
        return bundle

    @property
    def output(self) -> FileWriter:
        assert self.out is not None
        return self.out
