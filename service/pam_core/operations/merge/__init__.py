"""Merge: incremental exports onto their base, and full stores and bundles into one.

Nothing in the result depends on the order of upload.
"""

from collections import Counter

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.omissions import warn_of_dropped_words
from pam_core.bundles.paths import OWN_FILES, FreePaths
from pam_core.bundles.reader import log_left_out
from pam_core.bundles.saving import save
from pam_core.editing.account_ids import strip_accounts
from pam_core.leaving_out import leave_out
from pam_core.operations import Task
from pam_core.operations.merge.contents import add_contents
from pam_core.operations.merge.contributions import add_news
from pam_core.operations.merge.conversations import Conversations
from pam_core.operations.merge.files import carry_files
from pam_core.operations.merge.head import head_of
from pam_core.operations.merge.inputs import MergeInput, find_lineages, oldest_first
from pam_core.redaction import Redactor
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.findings import with_findings
from pam_core.reporting.rules import Fault
from pam_core.reporting.warnings import NOT_REDACTED
from pam_schemas.changes import Merge
from pam_schemas.options import MergeOptions
from pam_schemas.report import Report


def run(task: Task[MergeOptions]) -> Report:
    """Merge the inputs, of which each is a valid archive, folder or loose store."""
    bundle, account, warnings = merge(task.bundles, task.redactor, task.options.owner_id)
    if task.options.strip_ids:
        strip_accounts(bundle)
    log = ChangeLog()
    log_left_out(task.left_out, log)
    account.changes[:0] = log.changes
    account.counts = dict(Counter(change.code for change in account.changes))
    if task.options.explain:
        account.kept_away_names = {k: sorted(v) for k, v in _kept_away(task.bundles).items()}
    report = with_findings(save(bundle, task.output, task.signer), warnings)
    report.merge = account
    return report


def merge(
    bundles: list[Bundle], redactor: Redactor, owner_id: str | None
) -> tuple[Bundle, Merge, list[Fault]]:
    """Leave the same things out of every bundle, and then unite what is equal."""
    if redactor or any(bundle.removals for bundle in bundles):
        leave_out(bundles, redactor)
    for origin in filter(None, (bundle.origin for bundle in bundles)):
        origin.release_store_facts()
    inputs = oldest_first(list(map(MergeInput, bundles)))
    lineages = find_lineages(inputs)
    # A lone store, brought up to date, still belongs in the bundle that it was taken from.
    is_loose = len(lineages) == 1 and all(bundle.loose for bundle in bundles)
    result = Bundle("the merged inputs", bundles[0].source, loose=is_loose)
    result.removals = bundles[0].removals
    result.store_is_faultless = all(bundle.store_is_faultless for bundle in bundles)
    result.store = head_of(inputs, lineages, owner_id)
    # A base with its deltas is still the export that it was, unless something was left out.
    result.has_changed = len(lineages) == 1 and any(bundle.has_changed for bundle in bundles)
    paths = FreePaths(*OWN_FILES)
    carry_files(inputs, paths, result)
    conversations = Conversations(result, paths)
    conversations.unite(lineages)
    add_contents(result, lineages, conversations)
    chats, memories = _with_dropped_words(inputs)
    warnings = list(warn_of_dropped_words(chats, memories))
    warnings += [NOT_REDACTED.at()] if conversations.undoes_redaction else []
    for source in inputs:
        _note_new_names(source, result.new_names)
        if source.store.get("signature"):
            message = "The signature was removed, since it covered only this input."
            source.log.add("signature-removed", message, "signature")
    account = Merge(
        inputs=[source.contribution.input for source in inputs],
        changes=[change for source in inputs for change in source.log.changes],
        counts={},
        contributions=[source.contribution for source in inputs],
        kept_away={kind: len(names) for kind, names in _kept_away(bundles).items()},
        conversations_with_dropped_words=chats,
        memories_with_dropped_words=memories,
    )
    add_news(account, inputs, result.store)
    for lineage in lineages:
        lineage.release_items()
    return result, account, warnings


def _with_dropped_words(inputs: list[MergeInput]) -> tuple[list[str], list[str]]:
    """Give the ids, in the result, of the conversations and memories that hold such words."""
    chats, memories = set[str](), set[str | None]()
    for source in inputs:
        omissions, lineage = source.bundle.omissions, source.lineage
        ids = omissions.conversations_with_dropped_words
        chats.update(lineage.destinations[own].id for own in ids)
        memories.update(map(lineage.merged_id, omissions.memories_with_dropped_words))
    return sorted(chats), sorted(filter(None, memories))


def _note_new_names(source: MergeInput, names: dict[str, str]) -> None:
    """A later step may be given an id or a path as it stood in this input."""
    ids = {item.key: item.merged_id for item in source.memories if item.merged_id != item.key}
    ids |= {chat.entry["id"]: chat.destination.id for chat in source.chats}
    moved = {old: new for old, new in (ids | source.carried).items() if new and new != old}
    names |= moved | {old: moved.get(new, new) for old, new in source.bundle.new_names.items()}


def _kept_away(bundles: list[Bundle]) -> dict[str, list[str]]:
    """Name each memory and conversation once, though its copies differ in some of their keys."""
    names, seen = {"memories": list[str](), "conversations": []}, set[str]()
    for kind, keys, name in sorted(each for b in bundles for each in b.omissions.kept_away):
        if seen.isdisjoint(keys):
            names[kind].append(name)
        seen.update(keys)
    return names
