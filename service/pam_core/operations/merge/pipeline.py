"""The way of several inputs into one bundle. Nothing in it depends on the order of upload."""

from collections import Counter
from typing import NamedTuple

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.fragment import clear_notes, note_in, set_note
from pam_core.bundles.opening import log_left_out
from pam_core.bundles.paths import FreePaths
from pam_core.bundles.saving import save
from pam_core.documents.layout import EMBEDDINGS_FILE, REMOVALS_FILE, STORE_FILE
from pam_core.documents.spooled import SpooledList
from pam_core.editing.forgetting import note_forgotten, requests_in
from pam_core.editing.snapshots import settle
from pam_core.editing.warnings import NOT_REDACTED
from pam_core.leaving_out import leave_out
from pam_core.leaving_out.account import Account, warn_of_dropped_words
from pam_core.leaving_out.accounts import strip_accounts
from pam_core.leaving_out.redaction import Redaction
from pam_core.model import Json
from pam_core.operations import Task
from pam_core.operations.merge.contributions import count_memory
from pam_core.operations.merge.conversations import Conversations
from pam_core.operations.merge.files import carry_files
from pam_core.operations.merge.inputs import MergeInput, oldest_first
from pam_core.operations.merge.lineages import Lineage, find_lineages
from pam_core.operations.merge.memories import Group, group_memories, unite
from pam_core.operations.merge.news import add_news
from pam_core.operations.merge.owners import choose_owner
from pam_core.operations.merge.references import followed, gather_embeddings, gather_relations
from pam_core.operations.merge.retractions import retract_other_spellings
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.findings import with_findings
from pam_core.reporting.rules import Fault
from pam_core.spec.ids import derived_id
from pam_core.spec.instants import latest
from pam_schemas import EXPORTER, PAM_VERSION
from pam_schemas.changes import Merge
from pam_schemas.official import SCHEMA_NAMES
from pam_schemas.options import MergeOptions
from pam_schemas.report import Report


class Merged(NamedTuple):
    bundle: Bundle
    account: Merge
    warnings: list[Fault]


def run(task: Task[MergeOptions]) -> Report:
    """Each archive, folder and loose store is one input, and each must be valid."""
    bundle, account, warnings = merge(task.bundles, task.redaction, task.options.owner_id)
    if task.options.strip_ids:
        strip_accounts(bundle)
    log = ChangeLog()
    log_left_out(task.left_out, log)
    account.changes[:0] = log.changes
    account.counts = dict(Counter(change.code for change in account.changes))
    report = with_findings(save(bundle, task.output, task.signer)[0], warnings)
    report.merge = account
    return report


def merge(bundles: list[Bundle], redaction: Redaction, owner_id: str | None) -> Merged:
    """Leave the same things out of every bundle, and then unite what is equal."""
    is_needed = redaction or any(bundle.removals for bundle in bundles)
    accounts = dict(zip(bundles, leave_out(bundles, redaction) if is_needed else (), strict=False))
    for origin in filter(None, (bundle.origin for bundle in bundles)):
        origin.release_store_facts()
    inputs = oldest_first(list(map(MergeInput, bundles)))
    lineages = find_lineages(inputs)
    # A lone store, brought up to date, still belongs in the bundle that it was taken from.
    is_loose = len(lineages) == 1 and all(bundle.loose for bundle in bundles)
    result = Bundle("the merged inputs", bundles[0].source, loose=is_loose)
    result.removals = bundles[0].removals
    result.store_is_faultless = all(bundle.store_is_faultless for bundle in bundles)
    result.store = _head(inputs, lineages, owner_id)
    # A base with its deltas is still the export that it was, unless something was left out.
    result.has_changed = len(lineages) == 1 and any(bundle.has_changed for bundle in bundles)
    paths = FreePaths(STORE_FILE, EMBEDDINGS_FILE, REMOVALS_FILE)
    carry_files(inputs, paths, result)
    conversations = Conversations(result, paths)
    conversations.unite(lineages)
    _add_contents(result, lineages, conversations)
    chats, memories = _with_dropped_words(inputs, accounts, conversations)
    warnings = list(warn_of_dropped_words(chats, memories))
    warnings += [NOT_REDACTED.at()] if conversations.undoes_redaction else []
    for source in inputs:
        _note_new_names(source, conversations, result.new_names)
        if source.store.get("signature"):
            message = "The signature was removed, since it covered only this input."
            source.log.add("signature-removed", message, "signature")
    account = Merge(
        inputs=[source.contribution.input for source in inputs],
        changes=[change for source in inputs for change in source.log.changes],
        counts={},
        contributions=[source.contribution for source in inputs],
        kept_away=_count_kept_away([accounts[s.bundle] for s in inputs if s.bundle in accounts]),
        conversations_with_dropped_words=chats,
        memories_with_dropped_words=memories,
    )
    add_news(account, inputs, conversations, result.store["memories"])
    for lineage in lineages:
        lineage.release_items()
    return Merged(result, account, warnings)


def _with_dropped_words(
    inputs: list[MergeInput], accounts: dict[Bundle, Account], conversations: Conversations
) -> tuple[list[str], list[str]]:
    """Give the ids, in the result, of the conversations and memories that hold such words."""
    chats, memories = set[str](), set[str | None]()
    for source in inputs if accounts else ():
        account, lineage = accounts[source.bundle], source.lineage
        ids = account.conversations_with_dropped_words
        chats.update(conversations.destinations[lineage, own].id for own in ids)
        memories.update(map(lineage.merged_id, account.memories_with_dropped_words))
    return sorted(chats), sorted(filter(None, memories))


def _note_new_names(
    source: MergeInput, conversations: Conversations, names: dict[str, str]
) -> None:
    """A later step may be given an id or a path as it stood in this input."""
    ids = {item.key: item.merged_id for item in source.memories if item.merged_id != item.key}
    for chat in source.chats:
        ids[chat.entry["id"]] = conversations.destinations[source.lineage, chat.entry["id"]].id
    moved = {old: new for old, new in (ids | source.carried).items() if new and new != old}
    names |= moved | {old: moved.get(new, new) for old, new in source.bundle.new_names.items()}


def _count_kept_away(accounts: list[Account]) -> dict[str, int]:
    """Count each memory and conversation once, though its copies differ in some of their keys."""
    counts, seen = {"memories": 0, "conversations": 0}, set[str]()
    for kind, keys in (each for account in accounts for each in account.kept_away):
        counts[kind] += seen.isdisjoint(keys)
        seen.update(keys)
    return counts


def _head(inputs: list[MergeInput], lineages: list[Lineage], owner_id: str | None) -> Json:
    owner = choose_owner(inputs, owner_id)
    last = lineages[0].latest.store
    # The next delta names the last one or the first base, so the result answers to both.
    is_continued = len(lineages) == 1 and last["owner"]["id"] == owner["id"]
    new_id = derived_id("merge", owner["id"], *(source.digest for source in inputs))
    head = {
        "schema": SCHEMA_NAMES["memory-store"],
        "schema_version": PAM_VERSION,
        "spec_uri": _newest(inputs, "spec_uri"),
        "export_id": (is_continued and last.get("export_id")) or new_id,
        "exported_by": EXPORTER,
        "export_date": latest(source.date for source in inputs),
        "export_type": "full",
        "type_registry": _newest(inputs, "type_registry"),
        "owner": owner,
    }
    store = {field: value for field, value in head.items() if value is not None}
    clear_notes(store)
    if is_continued:
        set_note(store, "base", lineages[0].base_id)
        set_note(store, "edited", note_in(last, "edited"))
    return store


def _newest(inputs: list[MergeInput], field: str) -> str | None:
    return next(filter(None, (source.store.get(field) for source in reversed(inputs))), None)


def _add_contents(result: Bundle, lineages: list[Lineage], conversations: Conversations) -> None:
    scratch = result.source.scratch
    embeddings = SpooledList.of((), scratch)
    groups = group_memories(lineages)
    memories = SpooledList.of((_merged(group, conversations) for group in groups), scratch)
    embedding_ids = gather_embeddings(groups, lineages, embeddings)
    follows_embeddings = not result.loose or any(part.embeddings for part in lineages[0].inputs)
    for index, (group, memory) in enumerate(zip(groups, memories, strict=True)):
        if follows_embeddings and "embedding_ref" in memory:
            _follow_embedding(group, memory, embedding_ids)
            memories[index] = memory
        if entry := conversations.index.get(memory["provenance"].get("conversation_ref")):
            entry.setdefault("derived_memories", []).append(group.id)
    note_forgotten(memories, requests_in(result))
    retract_other_spellings(groups, memories)
    result.has_changed |= settle(memories) and len(lineages) == 1
    if embeddings:
        head = {"schema": SCHEMA_NAMES["embeddings"], "schema_version": PAM_VERSION}
        result.embeddings = {EMBEDDINGS_FILE: {**head, "embeddings": embeddings}}
    result.store |= {
        "memories": memories,
        "relations": SpooledList.of(gather_relations(lineages), scratch),
        "conversations_index": list(conversations.index.values()),
    }


def _merged(group: Group, conversations: Conversations) -> Json:
    states = {item: followed(item, conversations) for item in group.occurrences}
    count_memory(states, memory := unite(group, states))
    return memory


def _follow_embedding(group: Group, memory: Json, embedding_ids: dict[str, str]) -> None:
    if group.id in embedding_ids:
        memory["embedding_ref"] = embedding_ids[group.id]
    else:
        del memory["embedding_ref"]
        item, message = group.newest, "No embedding that fits this memory was sent."
        item.log.add("reference-removed", message, *item.path, "embedding_ref")
