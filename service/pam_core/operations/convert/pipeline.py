"""The way from importers' records to bundles. Few conversations are in memory at a time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from pam_core.bundles.bundle import Bundle
from pam_core.editing.account_ids import without_addresses
from pam_core.errors import ExportEmpty, PamError
from pam_core.importer_kit import Account, Export, File, ImportedMemory, Record
from pam_core.importer_kit.export import Prepare
from pam_core.importer_kit.log import ConversionLog, Place
from pam_core.importer_kit.warnings import TIME_GUESSED
from pam_core.operations.convert.attachments import Attachments
from pam_core.operations.convert.collector import Collector, beginning
from pam_core.operations.convert.diagnosis import explain_empty
from pam_core.operations.convert.format_check import FormatCheck
from pam_core.operations.convert.memories import ExportFacts, Memories
from pam_core.operations.convert.owners import Accounts
from pam_core.operations.convert.preparing import Prepared, Preparer, unwanted
from pam_core.operations.convert.selection import Assignment, split_exports
from pam_core.reporting.rules import counted
from pam_core.sources import Member, Source
from pam_schemas.options import ConvertOptions

_ANOTHER_ACCOUNT = "it is not known to belong to the chosen account"
_NOT_ASKED_FOR = "conversations were not asked for"


class Converter:
    def __init__(
        self,
        source: Source,
        options: ConvertOptions,
        log: ConversionLog,
        bundle_for: Callable[[Member], Bundle],
    ) -> None:
        """`bundle_for` gives the bundle that takes the records of a file."""
        self._source = source
        self._options = options
        self._log = log
        self._bundle_for = bundle_for
        self.accounts = Accounts(options)
        self.attachments = Attachments(
            log, options.attachments and options.conversations, self._tell_progress
        )
        self._collectors: dict[Bundle, Collector] = {}
        self._exports: defaultdict[Member, ExportFacts] = defaultdict(ExportFacts)
        # The files that held a record, even one that was left out on purpose.
        self.read_from: set[Member] = set()

    def run(self, assignments: Sequence[Assignment]) -> None:
        for assignment in assignments:
            self.accounts.choose_by_address(assignment, self._source)
            preparer = partial(self._preparer, assignment)
            export = Export(self._source, assignment.claims, self._log, preparer)
            check = FormatCheck()
            for files in split_exports(assignment, []):
                self._exports |= dict.fromkeys(files, ExportFacts())
            read, warns = assignment.importer.read, assignment.importer.may_hold_secrets
            for record, place in export.read_with(read, warns_of_secrets=warns):
                self._take(record, place, assignment, check)
            check.conclude(self._log)
        self._conclude(assignments)

    def _conclude(self, assignments: Sequence[Assignment]) -> None:
        self.accounts.require_one_owner(assignments, self._source)
        self.accounts.warn_if_several(assignments, self._log)
        self._add_stores(assignments)

    def shown(self, path: str) -> str:
        """The form in which a path of the upload may stand in a bundle or a report."""
        return self.accounts.stripped(without_addresses(path))

    def _take(
        self, record: Record, place: Place, assignment: Assignment, check: FormatCheck
    ) -> None:
        export = self._exports[place.member]
        if isinstance(record, Account):
            export.accounts.add(record.id)
            self.accounts.name(assignment, record.id)
            return
        self.read_from.add(place.member)
        assert isinstance(record, Prepared | ImportedMemory | File)
        if isinstance(record, Prepared) and record.last_active:
            export.note_time(place.member.origin, record.last_active)
        if not self.accounts.admits(assignment, record.account):
            self._leave_out(record, _ANOTHER_ACCOUNT)
        elif isinstance(record, ImportedMemory):
            self._collector(place).memories.add(record, assignment.platform, place, export)
        elif not self._options.conversations:
            self._leave_out(record, _NOT_ASKED_FOR)
        elif isinstance(record, File):
            self.attachments.add_unlinked(record, place, self._collector(place).bundle)
        elif record.built and record.signs:
            check.add(record.signs, place)
            self._collector(place).add(record, record.built, place)
        else:
            message = "A record has no id, no title and no messages."
            self._log.skip_unreadable(place, "conversations", message)
        self._tell_progress()

    def _preparer(self, assignment: Assignment) -> Prepare:
        preparer = Preparer(self._source, assignment, self.accounts, self.attachments)
        return preparer if self._options.conversations else unwanted

    def _collector(self, place: Place) -> Collector:
        bundle = self._bundle_for(place.member)
        if bundle not in self._collectors:
            memories = Memories(self.accounts, self._log)
            self._collectors[bundle] = Collector(bundle, self.attachments, memories, self._log)
        return self._collectors[bundle]

    def _leave_out(self, record: Prepared | ImportedMemory | File, reason: str) -> None:
        if isinstance(record, ImportedMemory):
            self._log.skip("memories", reason)
            return
        if isinstance(record, Prepared):
            self._log.skip("conversations", reason)
            self._log.skip("messages", reason, record.messages)
        for file in record.files if isinstance(record, Prepared) else [record]:
            self.attachments.leave_out(file, reason)

    def _add_stores(self, assignments: Sequence[Assignment]) -> None:
        now, collectors = self._log.export_date, self._collectors.values()
        latest = max((time for each in collectors for time in each.times()), default=now)
        for collector in collectors:
            collector.date_the_rest(latest)
        if undated := sum(each.memories.undated for each in collectors):
            message = f"{counted(undated, 'memory', 'memories')} had no date, so "
            message += "the export's latest date or today's was used."
            self._log.warn(None, TIME_GUESSED, message)
        if not any(c.index or c.bundle.attachments or c.dated_memories for c in collectors):
            raise self._nothing_found(assignments)
        # A later export of the same account still begins with the same conversation.
        entries = (entry for each in collectors for entry in each.index.values())
        memory_ids = (memory.id for each in collectors for memory in each.dated_memories)
        first = min(entries, key=beginning, default=None)
        owner_id = self.accounts.owner_id(first.id if first else min(memory_ids, default=""))
        for collector in collectors:
            collector.add_store(owner_id, now)

    def _nothing_found(self, assignments: Sequence[Assignment]) -> PamError:
        if self._log.skipped["conversations", _NOT_ASKED_FOR]:
            return ExportEmpty(
                "The export holds conversations but no memories, and `conversations` is off. "
                "Turn it on, or ask the assistant to list what it remembers and send its answer."
            )
        return explain_empty(assignments[0].importer, self._log)

    def _tell_progress(self) -> None:
        self._source.runtime.on_progress(self._log.progress("converting"))


Run = tuple[Converter, Sequence[Assignment]]
