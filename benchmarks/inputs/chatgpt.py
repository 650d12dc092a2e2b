"""ChatGPT exports: one JSON file, one very long conversation, and a ZIP of shards and files."""

import json
import zipfile
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.inputs.prose import EPOCH, Prose, write_array

Json = dict[str, Any]

_PICTURE_BYTES = 2_500_000
_UNUSED_FIELDS = "plugin_ids conversation_template_id gizmo_id gizmo_type is_starred async_status"


def export(path: Path, size: int) -> None:
    prose = Prose()
    write_array(path, (_Chat(prose, n).finish() for n in count()), size)


def long_conversation(path: Path, messages: int) -> None:
    write_array(path, [_Chat(Prose(), 0).finish(messages)])


def sharded_zip(path: Path, shards: int) -> None:
    """Write shards of 100 chats. Each tenth chat has a picture, which does not compress."""
    prose = Prose()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(shards):
            chats = [_Chat(prose, number * 100 + n) for n in range(100)]
            for chat in chats[::10]:
                picture = b"\xff\xd8\xff\xe0" + prose.randbytes(_PICTURE_BYTES)
                archive.writestr(f"{chat.add_picture()}.dat", picture, compresslevel=0)
            shard = json.dumps([chat.finish() for chat in chats])
            archive.writestr(f"conversations-{number:03}.json", shard)


class _Chat:
    def __init__(self, prose: Prose, n: int) -> None:
        self.prose, self.start, self.leaf = prose, EPOCH + n * 3600 + prose.random(), prose.id()
        self.mapping: Json = {
            self.leaf: {"id": self.leaf, "message": None, "parent": None, "children": []}
        }
        self.add("system", "", is_visually_hidden_from_conversation=True)

    def finish(self, messages: int = 0) -> Json:
        prose, own_id = self.prose, self.prose.id()
        prose.new_subject(0.0015, english=55, accented=25, chinese=20)
        messages = messages or prose.size(6, 15)
        # Tools and files gather in the long chats.
        busy = 0.3 * prose.chance(messages / 150)
        if prose.chance(0.03):
            about = {"user_profile": "I keep bees.", "user_instructions": "Answer briefly."}
            self.add("user", {"content_type": "user_editable_context", **about})
        while len(self.mapping) < messages + 3:
            self._add_exchange(busy)
        return {
            "title": prose.text(2, 5)[:-1],
            "create_time": self.start,
            "update_time": self.start + 20 * len(self.mapping),
            "mapping": self.mapping,
            "moderation_results": [],
            "current_node": self.leaf,
            "conversation_id": own_id,
            "is_archived": False,
            "default_model_slug": "gpt-4o",
            **dict.fromkeys(_UNUSED_FIELDS.split()),
            "id": own_id,
        }

    def add(self, author: str, content: str | Json, to: str = "all", **metadata: object) -> None:
        """Add a message under the last one. An author that is not a role names a tool."""
        prose, node = self.prose, self.prose.id()
        role, name = (
            (author, None) if author in ("system", "user", "assistant") else ("tool", author)
        )
        metadata |= {"request_id": prose.randbytes(10).hex(), "timestamp_": "absolute"}
        if role in ("assistant", "tool"):
            metadata |= {"model_slug": "gpt-4o", "parent_id": self.leaf, "message_type": None}
            metadata |= {"finish_details": {"type": "stop", "stop_tokens": [200002]}}
        if isinstance(content, str):
            content = {"content_type": "text", "parts": [content]}
        time = self.start + 20 * len(self.mapping) + prose.random()
        message = {
            "id": node,
            "author": {"role": role, "name": name, "metadata": {}},
            "create_time": None if role == "system" or prose.chance(0.002) else round(time, 6),
            "update_time": None,
            "content": content,
            "status": "finished_successfully",
            "end_turn": (role == "assistant" and to == "all") or None,
            "weight": 1.0,
            "metadata": metadata,
            "recipient": to,
        }
        self.mapping[node] = {"id": node, "message": message, "parent": self.leaf, "children": []}
        self.mapping[self.leaf]["children"].append(node)
        self.leaf = node

    def add_picture(self) -> str:
        file = f"file-{self.prose.randbytes(12).hex()}"
        part = {"content_type": "image_asset_pointer", "asset_pointer": f"file-service://{file}"}
        parts = [part | {"size_bytes": _PICTURE_BYTES, "width": 1024}, self.prose.prompt()]
        listed = [{"id": file, "name": "photo.jpg", "mime_type": "image/jpeg"}]
        self.add("user", {"content_type": "multimodal_text", "parts": parts}, attachments=listed)
        return file

    def _add_exchange(self, busy: float) -> None:
        prose, cited, references = self.prose, "", []
        if prose.chance(busy / 2):
            self.add_picture()
        else:
            self.add("user", prose.prompt())
        if prose.chance(busy / 20):
            self.add("assistant", prose.text(5, 15), to="bio")
            self.add("bio", "Model set context updated.")
        if prose.chance(busy):
            self._run_code()
        if prose.chance(busy / 3):
            references = self._search()
            cited = "".join(f" {prose.text(5, 20)} {each['matched_text']}" for each in references)
        asked = self.leaf
        for _ in range(1 + prose.chance(0.03)):  # A second reply makes a branch.
            self.leaf = asked
            reply = prose.reply() + cited
            self.add("assistant", reply, citations=[], content_references=references)

    def _run_code(self) -> None:
        code, output = (self.prose.lines(k, self.prose.size(300, 700)) for k in ("code", "output"))
        self.add(
            "assistant", {"content_type": "code", "language": "python", "text": code}, "python"
        )
        event = {"msg_type": "status", "parent_header": {"msg_id": self.prose.id(), "version": "5"}}
        run = {"code": code, "final_expression_output": output, "jupyter_messages": [event] * 4}
        self.add(
            "python", {"content_type": "execution_output", "text": output}, aggregate_result=run
        )

    def _search(self) -> list[Json]:
        """Add a web search, and give the references by which a reply cites it."""
        prose = self.prose
        pages = [
            {"url": prose.url(), "title": prose.text(5, 12), "snippet": prose.text(20, 60)}
            for _ in range(20)
        ]
        self.add("assistant", {"content_type": "code", "text": prose.text(3, 8)}, "web")
        shown = {"content_type": "tether_browsing_display", "result": prose.reply(2000, 4000, 0)}
        self.add("web", shown, search_result_groups=[{"entries": [page]} for page in pages])
        marks = (f"\ue200cite\ue202turn0search{n}\ue201" for n in range(3))
        return [
            {"matched_text": mark, "type": "grouped_webpages", "items": [page]}
            for mark, page in zip(marks, pages, strict=False)
        ]
