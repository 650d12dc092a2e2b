"""ChatGPT exports: one JSON file, one very long conversation, and a ZIP of shards and files."""

import json
import zipfile
from pathlib import Path
from typing import Any

from benchmarks.inputs.prose import EPOCH, Prose, write_array

_SHARD = 100
_PICTURE_BYTES = 2_500_000


def export(path: Path, count: int) -> None:
    prose = Prose()
    with path.open("w") as out:
        write_array(out, (_conversation(prose, n, prose.randint(4, 56)) for n in range(count)))


def long_conversation(path: Path, count: int) -> None:
    path.write_text(json.dumps([_conversation(Prose(), 0, count)]))


def sharded_zip(path: Path, count: int) -> None:
    """Each tenth conversation has a picture, which does not compress."""
    prose = Prose()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for first in range(0, count, _SHARD):
            shard = [_conversation(prose, first + n, prose.randint(4, 56)) for n in range(_SHARD)]
            for conversation in shard[::10]:
                file_id = f"file_{prose.getrandbits(128):032x}"
                prompt = list(conversation["mapping"].values())[1]["message"]
                prompt["metadata"]["attachments"] = [{"id": file_id, "name": "photo.jpg"}]
                picture = b"\xff\xd8\xff\xe0" + prose.randbytes(_PICTURE_BYTES)
                archive.writestr(f"{file_id}.dat", picture, compresslevel=0)
            archive.writestr(f"conversations-{first // _SHARD:03}.json", json.dumps(shard))


def _conversation(prose: Prose, n: int, turns: int) -> dict[str, Any]:
    start = EPOCH + n * 3600 + 0.25
    root = parent = prose.id()
    mapping: dict[str, Any] = {root: {"id": root, "message": None, "parent": None, "children": []}}
    for turn in range(turns):
        node, is_reply = prose.id(), turn % 2 == 1
        metadata: dict[str, Any] = {"request_id": prose.id(), "timestamp_": "absolute"}
        if is_reply:
            metadata |= {"model_slug": "gpt-4o", "finish_details": {"type": "stop"}}
        message = {
            "id": node,
            "author": {"role": "assistant" if is_reply else "user", "name": None, "metadata": {}},
            "create_time": start + turn,
            "update_time": None,
            "content": {
                "content_type": "text",
                "parts": [prose.reply() if is_reply else prose.prompt()],
            },
            "status": "finished_successfully",
            "end_turn": is_reply or None,
            "weight": 1.0,
            "metadata": metadata,
            "recipient": "all",
        }
        mapping[node] = {"id": node, "message": message, "parent": parent, "children": []}
        mapping[parent]["children"].append(node)
        if prose.random() > 0.05:  # Otherwise the next message branches off the same parent.
            parent = node
    conversation = prose.id()
    return {
        "title": prose.text(4, 4),
        "create_time": start,
        "update_time": start + turns,
        "mapping": mapping,
        "current_node": parent,
        "conversation_id": conversation,
        "is_archived": False,
        "id": conversation,
    }
