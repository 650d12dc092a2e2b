"""`chat.html`, the export's viewer. Its script holds all of `conversations.json`, HTML-escaped."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec

from pam_core.errors import ExportIncomplete
from pam_core.importer_kit import Export, Sample
from pam_core.importer_kit.export import RecordText
from pam_core.importer_kit.fields import Fields, peek
from pam_core.importer_kit.json_records import loaded
from pam_core.sources import Member

JSON_LEAD = re.compile(rb"\bvar\s+jsonData\s*=\s*(?=\[\s*\{)")

_SEARCHED = 8192
# Only what the export writes. `html.unescape` knows many more, such as the "&copy" of a URL.
_ESCAPED = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'"}
_ESCAPE = re.compile("|".join(_ESCAPED))

_encode = msgspec.json.Encoder(order="deterministic").encode


def is_viewer(sample: Sample) -> bool:
    if not (sample.is_html and JSON_LEAD.search(sample.text[:_SEARCHED].encode())):
        return False
    return "ChatGPT Data Export" in sample.glance or '"mapping":' in sample.text


def unrepeated(viewers: list[Member], chat_files: list[Member], export: Export) -> Iterator[Fields]:
    """The viewers' conversations, but for those that the JSON beside them holds as well."""
    for viewer in viewers:
        beside = [m for m in chat_files if (m.origin, m.folder) == (viewer.origin, viewer.folder)]
        if not beside:
            yield from export.records(viewer)
            continue
        # Nothing in these passes is warned of: the JSON was read, and the viewer is a spare.
        silent, adds_nothing = export.silent(), True
        known = _Known(beside, export.silent())
        with suppress(ExportIncomplete):
            for text in silent.record_texts(viewer):
                if not known.has(text, silent):
                    export.place, adds_nothing = silent.place, False
                    yield from filter(None, [export.decode_record(text, "conversations")])
        export.skip("files", "chat.html repeats the conversations", int(adds_nothing))


class _Known:
    """The conversations of some JSON files. They are decoded only if a viewer's bytes differ."""

    def __init__(self, files: list[Member], export: Export) -> None:
        self._files, self._export = files, export
        self._spellings = {_spelling(text) for text in self._texts() if isinstance(text, bytes)}

    def has(self, shown: RecordText, export: Export) -> bool:
        if isinstance(shown, bytes) and _spelling(_unescaped_json(shown)) in self._spellings:
            return True
        return _dialogue(shown, export, is_escaped=True) in self._dialogues

    @cached_property
    def _dialogues(self) -> set[int]:
        return {_dialogue(text, self._export, is_escaped=False) for text in self._texts()}

    def _texts(self) -> Iterator[RecordText]:
        for file in self._files:
            yield from self._export.record_texts(file, inside="conversations")


def _spelling(data: bytes) -> int:
    return hash(data.translate(None, b" \r\n\t"))


def _dialogue(text: RecordText, export: Export, *, is_escaped: bool) -> int:
    """A hash of what is compared. Other metadata alone makes no second conversation."""
    record = export.decode_record(text, "conversations", deferred="mapping") or {}
    total = hash(str(record.get("id") or record.get("conversation_id")))
    for node_id, value in peek.object(record, "mapping").items():
        if type(node := loaded(value)) is dict:
            said = _encode(peek.object(node, "message", "content").get("parts"))
            total += hash((node_id, _unescaped_json(said) if is_escaped and b"&" in said else said))
    return total


def _unescaped_json(data: bytes) -> bytes:
    for escape, character in reversed(_ESCAPED.items()):
        data = data.replace(escape.encode(), _encode(character)[1:-1])
    return data


def unescaped(value: Any) -> Any:
    if type(value) is str:
        return _ESCAPE.sub(lambda found: _ESCAPED[found[0]], value)
    if type(value) is list:
        return list(map(unescaped, value))
    if type(value) is dict:
        return {key: unescaped(item) for key, item in value.items()}
    return value
