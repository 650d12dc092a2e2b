"""Filter: a bundle with less in it, and with private words replaced."""

from collections.abc import Iterable, Iterator

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.omissions import Omissions, warn_of_dropped_words
from pam_core.bundles.removals import file_keys, id_key, wording_key
from pam_core.bundles.saving import save
from pam_core.documents.layout import resolve_ref
from pam_core.documents.spooled import editing
from pam_core.editing.account_ids import strip_accounts
from pam_core.editing.ids import ShortIds
from pam_core.editing.snapshots import mark_incomplete
from pam_core.editing.withdrawing import is_exportable, withdraw
from pam_core.leaving_out import leave_out
from pam_core.leaving_out.chats import Chat, chats_of, drop_chats
from pam_core.leaving_out.removing import Unwanted
from pam_core.operations import Task
from pam_core.reporting import warnings
from pam_core.reporting.findings import with_findings
from pam_core.reporting.rules import Fault
from pam_core.spec.instants import Period, earliest, latest
from pam_schemas.conversion import SkipReason
from pam_schemas.filtering import Filter
from pam_schemas.options import FilterOptions
from pam_schemas.report import Report

_OTHER_TYPE = "its type is not among `types`"


def run(task: Task[FilterOptions]) -> Report:
    bundle, options, redactor = task.bundle, task.options, task.redactor
    selection, omissions = _Selection(bundle, options), bundle.omissions
    leave_out([bundle], redactor, selection.unwanted())
    has_lost_types = omissions.removed["memories", _OTHER_TYPE]
    for memory in editing(bundle.store["memories"]) if has_lost_types else ():
        mark_incomplete(memory)
    if options.strip_ids:
        strip_accounts(bundle)
    report = save(bundle, task.output, task.signer)
    if bundle.has_lost_signature:
        omissions.removed["signatures", "it does not hold for the result"] = 1
    kept = {
        "conversations": len({chat.id for chat in chats_of(bundle)}),
        "memories": report.summary.memories,
        "relations": report.summary.relations,
        "embeddings": report.summary.embeddings,
        "attachments": len(bundle.attachments),
    }
    reasons = [SkipReason(*cause, count) for cause, count in sorted((+omissions.removed).items())]
    removed = dict.fromkeys(kept, 0)
    for reason in reasons:
        removed[reason.kind] = removed.get(reason.kind, 0) + reason.count
    report.filter = Filter(
        kept=kept,
        removed=removed,
        reasons=reasons,
        redacted=dict(redactor.counts),
        word_counts=redactor.word_counts,
        conversations_with_dropped_words=omissions.conversations_with_dropped_words,
        memories_with_dropped_words=omissions.memories_with_dropped_words,
        memories_of_removed_conversations=omissions.memories_of_removed_conversations,
        unsearched_attachments=[bundle.renames.get(path, path) for path in omissions.unsearched],
        unlinked_attachments=[bundle.renames.get(path, path) for path in omissions.unlinked],
        unknown=selection.unknown,
    )
    return with_findings(report, _warnings(omissions, selection.unknown))


def _warnings(omissions: Omissions, unknown: list[str]) -> Iterator[Fault]:
    rules = warnings.FILTER_UNKNOWN, warnings.ATTACHMENTS_UNSEARCHED
    for rule, items in zip(rules, (unknown, omissions.unsearched), strict=True):
        if items:
            yield rule.at(message=f"{rule.summary.removesuffix('.')} ({len(items):,} in all).")
    yield from warn_of_dropped_words(
        omissions.conversations_with_dropped_words, omissions.memories_with_dropped_words
    )


class _Selection:
    """Decides what goes, and records in the bundle's removals what goes for good."""

    def __init__(self, bundle: Bundle, options: FilterOptions) -> None:
        self._bundle, self._options, self._chats = bundle, options, chats_of(bundle)
        chat_ids = {chat.id for chat in self._chats}
        memory_ids = {memory["id"] for memory in (bundle.memories() if options.drop else ())}

        def present(names: Iterable[str], among: set[str]) -> dict[str, str | None]:
            """Uniting several inputs may have redacted an id or a path that the person named."""
            now = {name: bundle.new_names.get(name, name) for name in names}
            return {
                name: next((n for n in (name, new) if n in among or bundle.attachment(n)), None)
                for name, new in now.items()
            }

        drop, keep = (
            present(options.drop, chat_ids | memory_ids),
            present(options.keep or (), chat_ids),
        )
        # `memories` lists short ids. An id that was dropped before must not pass for one.
        short = ShortIds(chat_ids | memory_ids)
        for name, found in drop.items():
            if not found and (own := short.resolve(name)) and short.short(own) == name:
                drop[name] = None if id_key(name) in bundle.removals.dropped else own
        self._drop = set(filter(None, drop.values()))
        self._keep = None if options.keep is None else set(keep.values())
        platforms = {chat.entry["platform"] for chat in self._chats}
        absent = (name for name, found in (*drop.items(), *keep.items()) if found is None)
        unknown = [name for name in absent if id_key(name) not in bundle.removals.dropped]
        unknown += [name for name in options.platforms if name.lower() not in platforms]
        self.unknown = list(dict.fromkeys(unknown))

    def unwanted(self) -> Unwanted:
        bundle, removals = self._bundle, self._bundle.removals
        drop_chats(bundle, self._chats, self._drop)
        for ref in self._drop:
            if file := bundle.attachment(ref):
                removals.dropped.update([id_key(ref), *file_keys(resolve_ref(ref), file.size)])
        return Unwanted(dict(self._memories()), self._conversations())

    def _memories(self) -> Iterator[tuple[str, str]]:
        bundle, types = self._bundle, self._options.types
        staying, earlier = set[str](), set(bundle.removals.dropped)
        is_needed = self._drop or types or not bundle.store_is_faultless
        for memory in bundle.memories() if is_needed else ():
            is_left_out = types and memory["type"] not in types
            # Once a retracted memory is gone, nothing else would keep it from being inferred again.
            if memory["id"] in self._drop or (is_left_out and memory.get("status") == "retracted"):
                withdraw(memory, bundle.removals)
            elif not is_exportable(memory):
                withdraw(memory, bundle.removals)
                yield memory["id"], "not exportable"
            elif is_left_out:
                yield memory["id"], _OTHER_TYPE
            elif self._drop:
                staying.add(wording_key(memory["content"]))
        # Whoever drops one of two spellings may mean only to remove a repeat.
        bundle.removals.dropped -= staying - earlier

    def _conversations(self) -> dict[str, str]:
        platforms, reasons = {name.lower() for name in self._options.platforms}, {}
        for chat in self._chats:
            if self._keep is not None and chat.id not in self._keep:
                reasons[chat.id] = "it is not listed in `keep`"
            elif platforms and chat.entry["platform"] not in platforms:
                reasons[chat.id] = "its platform is not among `platforms`"
        period = Period.between(self._options.since, self._options.until)
        if period.start or period.end:
            chats = [chat for chat in self._chats if chat.id not in reasons]
            for chat, (first, last) in zip(chats, self._spans(chats), strict=True):
                if period.begins_after(last):
                    reasons[chat.id] = "it ended before `since`"
                elif period.ends_before(first):
                    reasons[chat.id] = "it began after `until`"
        return reasons

    def _spans(self, chats: list[Chat]) -> Iterator[tuple[str | None, str | None]]:
        """Messages tell when a chat was active. Renaming or archiving it changes its own times."""

        def span(path: str) -> list[str | None]:
            times = [message.created_at for message in self._bundle.conversation(path).messages]
            return [earliest(times), latest(times)] if times else []

        spans = self._bundle.map(span, "choosing", [chat.path for chat in chats if chat.path])
        for chat in chats:
            times = (chat.path and next(spans)) or [*chat.entry["temporal"].values()]
            yield earliest(times), latest(times)
