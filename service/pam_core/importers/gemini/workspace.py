"""Gemini in Workspace: one chat in each `conversation_<id>.txt`, which holds JSON."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from pam_core.importer_kit import Chat, Export, Turn
from pam_core.importer_kit.fields import Fields, leftovers, peek, pruned, take
from pam_core.importer_kit.records import Node
from pam_core.importer_kit.warnings import CONTENT_UNKNOWN
from pam_core.importers.gemini.files import StoredFiles
from pam_schemas.documents import Citation

_ID_IN_NAME = re.compile(r"conversation_(\d+)")


def read_chat(record: Fields, export: Export, files: StoredFiles) -> Iterator[Chat]:
    member = export.place.member
    named = _ID_IN_NAME.match(member.name)
    chat = Chat(
        id=named[1] if named else None,
        title=take.text(record, "title"),
        created=take.time(record, "creation_time"),
        updated=take.time(record, "last_modification_time"),
    )
    by_index: defaultdict[int, list[Node]] = defaultdict(list)
    for fields, is_prompt in _sides(record, export):
        index, time = take.count(fields, "turn_index"), take.time(fields, "turn_last_modified")
        images = [files.find(name, export.place) for name in take.texts(fields, "images") if name]
        turns = [Turn("user", take.text(fields, "prompt"))] if is_prompt else _reply(fields)
        turns[-1].files, turns[-1].raw = images, pruned(fields)
        # An index repeats after an edit or a regeneration, which begins a branch.
        if index is not None and by_index[index - 1]:
            key = chat.add(*turns, parent=_latest_before(time, by_index[index - 1]), time=time)
        elif index is not None and by_index[index]:
            key = chat.add(*turns, parent=by_index[index][0].parent, time=time)
        else:
            key = chat.add(*turns, time=time)
        if index is not None:
            by_index[index].append(chat.nodes[key])
    chat.raw = leftovers(record)
    yield chat


def _sides(record: Fields, export: Export) -> Iterator[tuple[Fields, bool]]:
    """Give the fields of each prompt and reply, and whether it is a prompt."""
    for item in take.objects(record, "conversation_turns"):
        prompt, reply = take.object(item, "user_turn"), take.object(item, "system_turn")
        yield from ((item | side, side is prompt) for side in (prompt, reply) if side)
        if not (prompt or reply):
            export.warn(CONTENT_UNKNOWN, "A turn is neither the user's nor the assistant's.")
            record.setdefault("conversation_turns", []).append(item)


def _latest_before(time: datetime | None, candidates: list[Node]) -> str:
    earlier = (each for each in reversed(candidates) if time and each.time and each.time <= time)
    return next(earlier, candidates[-1]).id


def _reply(fields: Fields) -> list[Turn]:
    thoughts = [
        take.text(thought, key)
        for thought in peek.objects(fields, "model_thoughts")
        for key in ("headline", "description")
    ]
    pieces = [take.text(fields, "text"), *take.texts(fields, "text")]
    citations = _take_citations(fields)
    for item in peek.objects(fields, "text"):
        pieces += [take.text(item, "preamble"), take.text(item, "data")]
        pieces += [take.text(card, "content") for card in peek.objects(item, "cards")]
        citations += _take_citations(item)
    reply = Turn("assistant", "\n\n".join(filter(None, pieces)), citations=citations)
    if thinking := "\n\n".join(filter(None, thoughts)):
        return [Turn("assistant", thinking, thought=True), reply]
    return [reply]


def _take_citations(fields: Fields) -> list[Citation]:
    return [
        Citation(take.text(citation, "display_text"), take.text(citation, "url"))
        for citation in peek.objects(fields, "citations")
    ]
