"""Converts a team's export in one pass, into a bundle for each person."""

import re
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.saving import save
from pam_core.documents.encoding import as_indented
from pam_core.documents.writers.paths import FolderWriter
from pam_core.errors import ExportEmpty, InvalidOption, OwnerAmbiguous
from pam_core.importer_kit import Account, File, ImportedMemory, Record
from pam_core.importer_kit.log import ConversionLog, Place
from pam_core.importer_kit.warnings import RECORD_SKIPPED
from pam_core.operations import Task
from pam_core.operations.convert.format_check import FormatCheck
from pam_core.operations.convert.owners import names_in
from pam_core.operations.convert.pipeline import Converter
from pam_core.operations.convert.preparing import Prepared
from pam_core.operations.convert.selection import Assignment
from pam_core.spec.ids import derived_id
from pam_core.validation.facts import DocumentFacts, summarise
from pam_schemas.options import ConvertOptions
from pam_schemas.report import Summary

ACCOUNTS_FILE = "accounts.json"

# Two ids that differ only in their letter case would be one file on most desktops.
_FIT_FOR_A_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{3,63}")
_NOBODYS = "it is not known whose it is"


class TeamConverter(Converter):
    """It reads the export, and hands each record to a converter that knows only its owner."""

    def __init__(self, task: Task[ConvertOptions], log: ConversionLog) -> None:
        if task.options.account or task.options.owner_id:
            raise InvalidOption("`each_account` cannot be used with `account` or `owner_id`.")
        if not isinstance(task.out, FolderWriter) or task.out.is_one_document:
            raise InvalidOption("`each_account` writes many files, so name a folder as the output.")
        super().__init__(task.source, task.options, log, lambda _: Bundle("", task.source))
        self._out, self._signer = task.out, task.signer
        self._people: dict[str, tuple[Converter, Bundle]] = {}
        self._names: dict[str, str] = {}

    def save(self) -> Summary:
        """Write the bundles and the list of whose each is. Give what they hold in all."""
        listed, totals, files = [], [], 0
        for account in sorted(self._people):
            _, bundle = self._people.pop(account)
            owner = bundle.store["owner"]["id"]
            name = f"{owner if _FIT_FOR_A_NAME.fullmatch(owner) else derived_id(owner)}.zip"
            with self._out.zip(name) as archive:
                summary = save(bundle, archive, self._signer).summary
            totals.append(DocumentFacts("memory-store", summary=summary))
            files += summary.files
            entry = {"file": name, "account": account, "name": self._names.get(account)}
            listed.append(
                entry | {"conversations": summary.conversations, "memories": summary.memories}
            )
        self._out.add(ACCOUNTS_FILE, [as_indented(msgspec.json.encode(listed))], None)
        return msgspec.structs.replace(summarise(totals), files=files)

    def _take(
        self, record: Record, place: Place, assignment: Assignment, check: FormatCheck
    ) -> None:
        if isinstance(record, Account):
            super()._take(record, place, assignment, check)
            return
        assert isinstance(record, Prepared | ImportedMemory | File)
        self.read_from.add(place.member)
        # In a team's export, a record without an owner may be anyone's.
        listed = () if assignment.importer.holds_teams else self._exports[place.member].accounts
        if account := record.account or (min(listed) if len(listed) == 1 else None):
            self._person(account, assignment)._take(record, place, assignment, check)
        else:
            self._leave_out(record, _NOBODYS)
            if not isinstance(record, File):
                self._log.warn(place, RECORD_SKIPPED, "A record names no owner, and is left out.")

    def _person(self, account: str, assignment: Assignment) -> Converter:
        if account not in self._people:
            bundle = Bundle("", self._source)
            person = Converter(self._source, self._options, self._log, lambda _: bundle)
            person.accounts, person._exports = self.accounts.narrowed_to(account), self._exports
            person.accounts.name(assignment, account)
            self._people[account] = person, bundle
        return self._people[account][0]

    def _conclude(self, assignments: Sequence[Assignment]) -> None:
        finished = {}
        for account, (person, bundle) in self._people.items():
            with suppress(ExportEmpty):
                person._add_stores(assignments)
                finished[account] = person, bundle
            self.attachments.handled |= person.attachments.handled
            self.attachments.unlinked += person.attachments.unlinked
        if not finished and any(reason == _NOBODYS for _, reason in self._log.skipped):
            problem = "The export does not say whose each record is. Leave out `each_account`."
            raise OwnerAmbiguous(problem, {})
        if not finished:
            raise self._nothing_found(assignments)
        self._people, self._names = finished, names_in(assignments, self._source)
