"""Attachments as entries of `files`: a picture, a document's text, or else only a name.

No entry has an address other than a `data:` URL, so none makes the browser load anything remote.
"""

import re
from base64 import b64decode, b64encode
from typing import NamedTuple

from pam_core.exporter_kit import Contents
from pam_core.exporter_kit.conversations import Attachment
from pam_core.exporters.open_webui.shapes import Entry
from pam_core.sources import Member
from pam_core.sources.text import exact_text

# A chat is held in memory whole, here and in every browser that opens it.
MOST_FILE_BYTES = 10 << 20
MOST_CHAT_BYTES = 32 << 20

_PICTURE = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF.{4}WEBP)"
    rb"|(?P<avif>.{4}ftypavi[fs])|(?P<bmp>BM.{4}\0{4})",
    re.DOTALL,
)
_DATA_URL = re.compile(r"data:[^,]{0,200};base64,")
_OTHER_KIND = "they are neither pictures that a browser shows nor text"


class _Held(NamedTuple):
    size: int
    picture_url: str | None = None
    text: str | None = None


class Files:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        # Why each file was left out; None once any chat has it.
        self._reasons: dict[Member, str | None] = {}
        self._room = 0
        self._documents: list[Entry] = []

    def begin_chat(self) -> list[Entry]:
        """Gives the list to which the documents of its user are added."""
        self._room, self._documents = MOST_CHAT_BYTES, []
        return self._documents

    def entry(self, attachment: Attachment, role: str) -> Entry:
        member = self._contents.attachment(attachment.ref)
        held = self._from_bundle(member) if member else self._from_ref(attachment.ref or "")
        name = attachment.name or (member.name if member else attachment.type.capitalize())
        if held is None:
            return {"type": "file", "name": name}
        if held.picture_url:
            return {"type": "image", "name": name, "url": held.picture_url}
        stored = {"data": {"content": held.text}, "meta": {"name": name}}
        # A reply shows only "file", and only "text" reaches a model without being on the server.
        if role != "user":
            return {"type": "file", "name": name, "size": held.size, "file": stored}
        own_id = f"document-{len(self._documents) + 1}"
        document = {"type": "text", "id": own_id, "name": name, "size": held.size, "file": stored}
        self._documents.append(document)
        return document

    def count_left_out(self) -> None:
        """At the end, since a file that one chat has no room for may fit into another."""
        for reason in filter(None, self._reasons.values()):
            self._contents.skip("attachments", reason)

    def _from_bundle(self, member: Member) -> _Held | None:
        if self._reasons.get(member) == _OTHER_KIND:
            return None
        reason = self._too_large(member.size)
        if not reason and (held := self._hold(member.read())):
            self._contents.carry(member)
            self._reasons[member] = None
            return held
        self._reasons.setdefault(member, reason or _OTHER_KIND)
        return None

    def _from_ref(self, ref: str) -> _Held | None:
        """These are no files of the bundle, and so are counted apart from its attachments."""
        if data := _embedded(ref):
            reason = self._too_large(len(data))
            if not reason and (held := self._hold(data)):
                self._contents.wrote("embedded files")
                return held
            self._contents.skip("embedded files", reason or _OTHER_KIND)
        elif ref.startswith(("https://", "http://")):
            self._contents.skip("file references", "a file on the web is not loaded")
        else:
            self._contents.skip("file references", "the bundle does not have the file")
        return None

    def _too_large(self, size: int) -> str | None:
        if size > MOST_FILE_BYTES:
            return f"they are larger than {MOST_FILE_BYTES >> 20} MiB"
        if size > self._room:
            return f"their chat would hold more than {MOST_CHAT_BYTES >> 20} MiB of files"
        return None

    def _hold(self, data: bytes) -> _Held | None:
        """Told by its bytes, since exports mislabel files."""
        if picture := _PICTURE.match(data):
            url = f"data:image/{picture.lastgroup};base64,{b64encode(data).decode()}"
            held = _Held(len(data), picture_url=url)
        elif (text := exact_text(data)) and text.content:
            held = _Held(len(data), text=text.content)
        else:
            return None
        self._room -= len(data)
        return held


def _embedded(ref: str) -> bytes | None:
    try:
        return b64decode(ref[found.end() :]) if (found := _DATA_URL.match(ref)) else None
    except ValueError:
        return None
