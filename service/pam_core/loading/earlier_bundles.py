"""Gives the memories that earlier releases converted the notes that conversion writes now."""

import re
from collections import defaultdict

from msgspec.structs import replace

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.removals import wording_keys
from pam_core.editing.evidence import origins_in
from pam_core.editing.forgetting import SAVED, note_forgotten, parted, requests_in
from pam_core.editing.items import block, last_change, text
from pam_core.editing.life import LIFE, Sighting, note, tag_of
from pam_core.editing.snapshots import settle, united
from pam_core.model import Json, is_bio
from pam_core.model.conversation import as_plain
from pam_core.spec.ids import derived_id
from pam_core.spec.instants import as_datetime
from pam_core.spec.integrity import content_hash
from pam_schemas.documents import SnapshotKind

_FIRST_RELEASE = "pam-service/0.1.0"
_FENCED = re.compile(r"```(.*?)```(?=\n\nThe user provided|\s*\Z)", re.DOTALL)
_OF_A_PROJECT = {"project", "custom-gpt"}


def bring_up_to_date(bundle: Bundle) -> bool:
    """Tell whether that retired any memory."""
    if was_filtered_early(bundle):
        _recover_dropped_texts(bundle)
    if not bundle.has_store or not any(map(_lacks_notes, bundle.memories())):
        return False
    memories, index = bundle.store["memories"], bundle.store.get("conversations_index") or []
    ends = sorted((as_datetime(last_change(entry)), entry["platform"]) for entry in index)
    guesses = {as_datetime(bundle.store.get("export_date")), *(time for time, _ in ends)}
    last_chats = {platform: time for time, platform in ends}
    in_projects = {e["id"] for e in index if _OF_A_PROJECT.intersection(e.get("tags") or ())}
    listed: defaultdict[str, list[Sighting]] | None = None
    for place, memory in enumerate(memories):
        if not _lacks_notes(memory):
            continue
        temporal, provenance = memory["temporal"], memory["provenance"]
        platform, chat = provenance["platform"], provenance.get("conversation_ref")
        scope, kind, is_dated = _source_of(memory)
        if scope:
            seen = as_datetime(last_change(memory))
            # A guess beyond the last chat is the clock's, and says only that it is no newer.
            is_whole = is_dated or (platform in last_chats and seen <= last_chats[platform])
            is_echo = all(o.get("conversation_ref") in in_projects for o in origins_in(memory))
            own = Sighting(platform, scope, kind, tag_of(provenance.get("platform_user_id")))
            found = [
                own if is_echo else replace(own, seen=seen, partial=scope == SAVED or not is_whole)
            ]
            if scope == SAVED:
                listed = _listed_in_chats(bundle, in_projects) if listed is None else listed
                found += listed[memory["content_hash"]]
                # Only "Forget" was known to begin a request, so others became memories.
                note(memory, forgotten=None if parted(memory["content"])[0] else seen)
            others = {text(origin, "platform") for origin in origins_in(memory)} - {platform}
            note(memory, sightings=united([*found, *map(Sighting, others)]))
        is_guess = (scope and not is_dated) or as_datetime(temporal["created_at"]) in guesses
        if is_guess and not chat:
            note(memory, date_guessed=True)
        # It then told only when a provider last showed the memory.
        if (is_guess and not chat) or (platform, kind) == ("chatgpt", "text"):
            temporal.pop("updated_at", None)
        memories[place] = memory
    note_forgotten(memories, requests_in(bundle) if listed is not None else ())
    return settle(memories)


def was_filtered_early(bundle: Bundle) -> bool:
    """Release 0.1.0 left a dropped memory's text in the chats, and recorded only a hash of it."""
    is_early = bundle.has_store and bundle.head.get("exported_by") == _FIRST_RELEASE
    return is_early and bool(bundle.removals.dropped)


def _recover_dropped_texts(bundle: Bundle) -> None:
    """Read ChatGPT's memories from its chats again, to learn the words that those hashes had."""
    from pam_core.importers.chatgpt import memories  # Importers load slowly.

    def shown_in(path: str) -> set[str]:
        shown = set[str]()
        for message in bundle.conversation(path).messages:
            calls = (call for call in message.tool_calls if is_bio(call.name))
            shown.update(call.input for call in calls if isinstance(call.input, str))
            facts = [*memories.cited(block(as_plain(message.raw_metadata) or {}, "metadata"))]
            if message.role == "system":
                facts += memories.in_snapshot({"model_set_context": message.text})
                shown.update(_FENCED.findall(message.text))  # These are custom instructions.
            shown.update(fact.content for fact in facts)
        return shown

    outlines = bundle.outlines().items()
    paths = [path for path, outline in outlines if outline.head["provider"]["name"] == "chatgpt"]
    for words in set[str]().union(*bundle.map(shown_in, "filtering", paths)):
        if bundle.removals.has_dropped(wording_keys(words)):
            bundle.removals.add_text(words)


def _lacks_notes(memory: Json) -> bool:
    """Another id means that the person has reworded it."""
    return (
        memory["provenance"].get("extractor") == _FIRST_RELEASE
        and LIFE not in block(memory, "metadata")
        and "inferred" not in memory.get("tags", ())
        and memory["id"] == derived_id("memory", memory["content_hash"])
    )


def _source_of(memory: Json) -> tuple[str, SnapshotKind, bool]:
    """Give the scope and the kind that its importer gives now, and whether it had a date."""
    raw, provenance = block(block(memory, "metadata"), "raw_metadata"), memory["provenance"]
    source, file, kind = text(raw, "source"), text(raw, "file"), memory["type"]
    project = text(block(raw, "project"), "uuid") or text(raw, "project")
    match provenance["platform"], provenance.get("extraction_method"):
        case _, "manual":
            return "", "list", False
        case "chatgpt", "explicit_user_input":
            return "custom instructions", "text", True
        case "chatgpt", _ if source != "conversation_summaries":
            return SAVED, "list", True
        case "claude", "explicit_user_input":
            return f"{kind} of {project}" if kind != "context" else "", "text", True
        case "claude", _:
            path = text(raw, "path").strip("/")
            return path or f"summary {project}".strip(), "list", bool(path)
        case "claude-code", _ if project:
            return f"{project}/{file}", "text" if "name" in raw else "list", False
        case "claude-code" | "codex", _:
            return file, "file", False
        case "gemini", _ if text(memory, "summary"):
            return f"gem {memory['summary']}", "text", False
        case "grok", _:
            return f"{kind} of {project}", "text", True
        case "perplexity", method if source or method == "api_export":
            return source or "memory", "list", False
    return "", "list", False


def _listed_in_chats(bundle: Bundle, in_projects: set[str]) -> defaultdict[str, list[Sighting]]:
    """ChatGPT's lists of saved memories stand in the chats. The result is by content hash."""
    from pam_core.importers.chatgpt.memories import in_snapshot  # Importers load slowly.

    listed = defaultdict[str, list[Sighting]](list)
    for path, (file, _) in bundle.conversations.items():
        if b'"model_editable_context"' not in file.read():
            continue
        chat = bundle.conversation(path)
        account = tag_of(chat.provider.account_id)
        for message in chat.messages if chat.id not in in_projects else ():
            content = block(as_plain(message.raw_metadata) or {}, "content")
            if content.get("content_type") == "model_editable_context" and message.text_parts:
                seen = as_datetime(message.created_at)
                for fact in in_snapshot({"model_set_context": message.text_parts[0].text}):
                    is_partial = not fact.snapshot or fact.snapshot.partial
                    sighting = Sighting("chatgpt", SAVED, "list", account, 0, seen, is_partial)
                    listed[content_hash(fact.content)].append(sighting)
    return listed
