"""Opens the bundles in an upload, converts its exports, and merges them all if need be."""

from collections.abc import Callable
from typing import Any, Literal

import msgspec

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.fragment import note_in
from pam_core.bundles.reader import open_bundles
from pam_core.documents.grouping import separate_pam
from pam_core.editing.withdrawing import is_exportable, withdraw, withdraw_words
from pam_core.errors import (
    InvalidInput,
    InvalidOption,
    NeedsConversion,
    PamError,
    RedactionWordsNeeded,
    UnreadableArchive,
)
from pam_core.leaving_out import leave_out
from pam_core.loading.earlier_bundles import bring_up_to_date, was_filtered_early
from pam_core.operations import Task
from pam_core.redaction import Redactor
from pam_core.reporting.rules import quoted
from pam_core.sources import Member, Source
from pam_core.validation.pipeline import unreadable_report
from pam_core.validation.rules.lifecycle import NOT_EXPORTABLE
from pam_schemas.options import MergeOptions

# What happens to the inputs before the operation has them. `dispatch.operation` explains each.
Uniting = Literal["each-bundle", "unredacted-bundle", "merged-bundle", "clean-bundle"]


def load_one_bundle(task: Task[Any]) -> None:
    readers, task.left_out = open_bundles(task.source)
    # A further store inside a bundle is most often a backup that was made before editing.
    inside = f"{readers[0].name}/"
    backups = [r for r in readers if r.name.startswith(inside) and (r.loose or len(r.files) == 1)]
    if not readers[0].loose and backups == readers[1:]:
        task.left_out += [reader.name for reader in backups]
    elif len(readers) > 1:
        first, second = (quoted(reader.name) for reader in readers[:2])
        raise InvalidOption(
            f"The input holds {len(readers):,} stores or archives, such as {first} and "
            f"{second}. Send one at a time, or merge them first."
        )
    task.reader = readers[0]


class Loader:
    """Fills in a task's bundles and its redaction."""

    def __init__(
        self,
        task: Task[Any],
        reads: Uniting,
        *,
        needs_store: bool,
        needs_attachments: bool,
        may_convert: bool,
    ) -> None:
        self._task, self._reads = task, reads
        self._needs_store, self._may_convert = needs_store, may_convert
        # These are the options that the operation shares with merge, which has all of convert's.
        options = msgspec.convert(task.options, MergeOptions, from_attributes=True)
        attachments = options.attachments and needs_attachments
        self._options = msgspec.structs.replace(options, attachments=attachments)

    def load(self) -> None:
        if self._reads == "each-bundle":
            self._open_each()
            return
        try:
            self._open_each()
            self._unite()
        except UnreadableArchive as error:
            raise InvalidInput(str(error), unreadable_report(error)) from error

    def _open_each(self) -> None:
        task, source, exports = self._task, self._task.source, None
        if not _is_all_pam(source, source.members):
            # Only now, so that reading PAM alone does not wait for the importers to load.
            from pam_core.loading.exports import Exports

            exports = Exports(source.part(source.members), self._options)
        if not exports:
            task.bundles = self._valid(source, None if exports is None else exports.why_none)
            task.redactor = self._redactor(len(task.bundles))
            return
        if not self._may_convert:
            raise NeedsConversion
        # A fault in a bundle is found in a moment, and converting may take minutes.
        self._needs_store = True
        task.bundles = self._valid(source.part(exports.pam)) if exports.pam else []
        task.redactor = self._redactor(len(task.bundles) + 1)
        converted, task.conversion = exports.convert(task.redactor)
        names = {bundle.name for bundle in task.bundles}
        for bundle in converted:
            if bundle.name in names:  # It lay in that bundle's folder.
                bundle.name += " (export)"
        task.bundles += converted

    def _valid(
        self, source: Source, why_no_export: Callable[[], PamError | None] | None = None
    ) -> list[Bundle]:
        readers, self._task.left_out = open_bundles(source)
        for reader in readers:
            is_alone = len(readers) == 1 and reader.loose and reader.paths_of("conversation")
            if reader.store_path is None and (self._needs_store or not is_alone):
                cause = why_no_export() if why_no_export and not reader.kinds else None
                raise reader.no_store(cause) from cause
        for reader in readers:
            if self._reads == "each-bundle":
                reader.require_valid("merged")
            else:  # Such a memory is simply left out, which is all that its mark asks for.
                reader.require_valid("read", ignore=(NOT_EXPORTABLE.code,))
        bundles = list(map(Bundle.read, readers))
        for bundle in bundles:
            # A filter that removes nothing must still give its input.
            bundle.has_changed = bring_up_to_date(bundle) and self._reads != "unredacted-bundle"
        return bundles

    def _redactor(self, inputs: int) -> Redactor:
        """Whatever was redacted in one input must be redacted in all that join it."""
        kinds, words = set(self._options.redact), self._options.redact_words
        for bundle in (each for each in self._task.bundles if inputs > 1 or _was_put_back(each)):
            kinds |= bundle.removals.kinds
            if bundle.removals.has_words and words is None:
                raise RedactionWordsNeeded(
                    f"Words were redacted in {quoted(bundle.name)}, and the other inputs may still "
                    "hold them. They are not stored, so give them again with `redact_words`. An "
                    "empty list means none. If version 0.1 made the bundle, repeat `redact` too."
                )
        is_repeat = bool(words) and any(bundle.removals.has_words for bundle in self._task.bundles)
        return Redactor(kinds, words or (), self._task.runtime.limits, is_repeat=is_repeat)

    def _unite(self) -> None:
        task, nothing = self._task, Redactor()
        redactor = nothing if self._reads == "unredacted-bundle" else task.redactor
        if len(task.bundles) > 1:
            if not self._may_convert:
                raise NeedsConversion
            from pam_core.operations.merge import merge

            # Copies are equal only once they are redacted alike.
            if any(bundle.removals.is_redacted for bundle in task.bundles):
                redactor = task.redactor
            merged, account, task.warnings = merge(task.bundles, redactor, self._options.owner_id)
            # The operation may yet drop or redact what the changes and the examples quote.
            task.merge = msgspec.structs.replace(account, changes=[])
            task.bundles, redactor = [merged], nothing
        if self._reads != "unredacted-bundle":
            self._keep_back(task.bundle, redactor)
        if self._reads == "clean-bundle":  # New words are redacted as the bundle's were.
            kinds = task.bundle.removals.kinds
            task.redactor = Redactor(kinds, task.redactor.words, task.runtime.limits)

    def _keep_back(self, bundle: Bundle, redactor: Redactor) -> None:
        """The text of a memory that is not exportable must not leave inside a chat either."""
        is_cleaned, is_faulty = self._reads == "clean-bundle", not bundle.store_is_faultless
        marked = [m for m in (bundle.memories() if is_faulty else ()) if not is_exportable(m)]
        for memory in marked:
            (withdraw if is_cleaned else withdraw_words)(memory, bundle.removals)
        must_be_cleaned = is_cleaned and (marked or bundle.has_lost_embeddings)
        has_texts = marked or (was_filtered_early(bundle) and bundle.removals.texts)
        may_leak = (has_texts and bundle.conversations) or _was_put_back(bundle)
        if redactor or must_be_cleaned or may_leak:
            if bundle.conversations and not self._may_convert:
                raise NeedsConversion
            leave_out([bundle], redactor)


def _was_put_back(bundle: Bundle) -> bool:
    """Its store lost something while it was alone, which its chats may still hold."""
    has_both = bundle.origin and bundle.has_store and bundle.conversation_files()
    return bool(has_both and note_in(bundle.head, "removals"))


def _is_all_pam(source: Source, members: list[Member]) -> bool:
    _, beside_a_store, others = separate_pam(members)
    contents = (source.contents(member) if member.loose else None for member in others)
    return not beside_a_store and all(inside and _is_all_pam(source, inside) for inside in contents)
