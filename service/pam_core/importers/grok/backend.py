"""`prod-grok-backend.json` has four arrays: conversations, projects, tasks and Imagine posts.

Grok calls a message a response, whoever wrote it. The sign-in and billing files are not read.
"""

import re
from collections.abc import Iterator

from pam_core.importer_kit import (
    Account,
    Chat,
    Export,
    File,
    ImportedMemory,
    Record,
    Sample,
    Snapshot,
    Turn,
)
from pam_core.importer_kit.content import file_at, warn_if_renamed
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_core.importer_kit.order import in_dialogue_order, oldest_first
from pam_core.importer_kit.warnings import CONTENT_UNKNOWN
from pam_core.importers.grok.assets import Assets
from pam_core.importers.grok.markup import render_reply
from pam_core.sources import Member
from pam_schemas.documents import MemoryType, Role

_ACCOUNT_FOLDER = re.compile(r"export_data/([^/]+)/")
_PROJECT_TEXTS: dict[str, MemoryType] = {
    "custom_personality": "instruction",
    "description": "project",
}
_LEFT_OUT = {
    "media_posts": "an Imagine post is neither a conversation nor a memory",
    "tasks": "a scheduled task is neither a conversation nor a memory",
}


class _EveryArray(tuple[str, ...]):
    """Matches any key, so that an array with a new name is not passed over."""

    def __contains__(self, key: object) -> bool:
        return True


def read(members: list[Member], export: Export) -> Iterator[Record]:
    for member in members:
        if found := _ACCOUNT_FOLDER.search(member.path):
            yield Account(found[1])
    assets = Assets(export)
    for member in members:
        arrays = () if Sample(member).has("responses") else _EveryArray("*")
        yield from export.each([member], _item, assets, inside=arrays)
    yield from assets.unreferenced()


def _item(record: Fields, export: Export, assets: Assets) -> Iterator[Record]:
    array = next(iter(export.place.path), 0)
    is_known = type(array) is int or array in ("conversations", "projects", *_LEFT_OUT)
    if not is_known:
        export.warn(CONTENT_UNKNOWN, "A record stands in a list whose name is not known.")
    if array in _LEFT_OUT:
        export.skip(str(array), _LEFT_OUT[str(array)])
    elif array == "projects" or "custom_personality" in record:
        yield from _project(record, export)
    elif is_known or "responses" in record:
        yield _chat(record, assets, export)
    else:
        export.skip("records", "they are neither conversations nor projects")


def _chat(record: Fields, assets: Assets, export: Export) -> Chat:
    responses = [_unwrapped(item, "response") for item in take.objects(record, "responses")]
    about = _unwrapped(record, "conversation")
    chat = Chat(
        id=take.id(about, "id") or take.id(about, "conversation_id"),
        title=take.text(about, "title"),
        created=take.time(about, "create_time"),
        updated=take.time(about, "modify_time"),
        account=take.id(about, "user_id"),
        raw=pruned(about),
    )
    is_tree = any(response.get("parent_response_id") for response in responses)
    if not is_tree:
        id_key = "_id" if any("_id" in response for response in responses) else "response_id"
        responses = oldest_first(responses, "create_time")
        responses = in_dialogue_order(responses, "create_time", "sender", id_key)
    ids = [take.id(response, "_id") or take.id(response, "response_id") for response in responses]
    asked_for = dict(zip(ids, map(requested_model, responses), strict=True))
    previous = None
    for response_id, response in zip(ids, responses, strict=True):
        parent = take.id(response, "parent_response_id") if is_tree else previous
        # A first prompt names a root that is never exported, as the only step of its path.
        if parent not in asked_for and response.get("path") == [parent]:
            parent = None
        time = take.time(response, "create_time")
        for key, known in (("conversation_id", chat.id), ("xai_user_id", chat.account)):
            if response.get(key) == known:
                response.pop(key, None)
        turns = turns_of(response, asked_for.get(parent, "") if parent else "", assets, export)
        previous = chat.add(*turns, id=response_id, parent=parent, time=time)
    return chat


def _unwrapped(wrapper: Fields, key: str) -> Fields:
    """The record, joined by what stands beside it, such as `share_link`."""
    record = take.object(wrapper, key)
    return wrapper | record


def _project(project: Fields, export: Export) -> Iterator[ImportedMemory]:
    name = take.text(project, "name")
    created, updated = take.time(project, "create_time"), take.time(project, "modify_time")
    account = take.id(project, "user_id")
    warn_if_renamed(project, export, *_PROJECT_TEXTS)
    texts = {kind: take.text(project, key).strip() for key, kind in _PROJECT_TEXTS.items()}
    if not any(texts.values()):
        export.skip("projects", "the project has no instructions")
    raw = pruned({"project": name, **project})
    for kind, text in texts.items():
        if text:
            yield ImportedMemory(
                text,
                kind,
                created,
                updated,
                tags=[name],
                account=account,
                raw=raw,
                snapshot=Snapshot(f"{kind} of {name}", "text") if name else None,
            )


def requested_model(response: Fields) -> str:
    """In June 2025 the model is named only on the prompt."""
    return peek.text(peek.object(response, "metadata", "requestModelDetails"), "modelId")


def turns_of(response: Fields, asked_for: str, assets: Assets, export: Export) -> list[Turn]:
    """Any reasoning, then the message. `asked_for` is the model that its prompt requested."""
    sender = peek.text(response, "sender")
    # Any other sender is the name of a model.
    named_model = sender if sender.lower() not in take.ROLES else ""
    role: Role = "assistant" if named_model else take.role(response, "sender", export)
    turn = Turn(role, take.text(response, "message"), files=_files(response, assets))
    if role == "assistant":
        turn.model = take.text(response, "model") or named_model or asked_for
        render_reply(turn, response, assets, export)
    traces = (
        take.text(holder, "thinking_trace")
        for holder in [response, *peek.objects(response, "agent_thinking_traces")]
    )
    thoughts = [
        Turn("assistant", trace, thought=True, model=turn.model)
        for trace in dict.fromkeys(filter(None, traces))
    ]
    turn.raw = pruned(response)
    return [*thoughts, turn]


def _files(response: Fields, assets: Assets) -> list[File]:
    files = [assets.file(asset) for asset in take.texts(response, "file_attachments") if asset]
    for image in filter(None, take.texts(response, "image_attachments")):
        files.append(file_at(image) or assets.image_at(image))
    # These paths stay in raw metadata, since the pictures are seldom in the export.
    generated = take.texts(dict(response), "generated_image_urls")
    return files + [assets.image_at(path) for path in generated if path]
