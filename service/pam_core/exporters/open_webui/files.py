"""Attachments as entries of `files`: a picture, a document's text, or else only a name.

No entry has an address other than a `data:` URL, so none makes the browser load anything remote.
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable

from pam_core.exporter_kit import Contents
from pam_core.exporter_kit.contents import picture_kind
from pam_core.exporters.open_webui.bubble import Entry
from pam_core.model.conversation import Attachment
from pam_core.sources.text import exact_text

# A chat is held in memory whole, here and in every browser that opens it.
MOST_FILE_BYTES = 10 << 20
MOST_CHAT_BYTES = 32 << 20

_DATA_URL = re.compile(r"data:[^,]{0,200};base64,")


class Files:
    """The files of one chat."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._room = MOST_CHAT_BYTES
        # The user's documents, which a model is given when the chat goes on.
        self.documents: list[Entry] = []

    def entry(self, attachment: Attachment, role: str) -> Entry:
        contents, ref = self._contents, attachment.ref or ""
        member = contents.bundle.attachment(ref)
        name = attachment.name or (member.name if member else attachment.type.capitalize())
        if member:
            if not isinstance(entry := self._held(name, role, member.size, member.read), str):
                contents.carry(member)
                return entry
            contents.leave_out(member, entry)
        elif data := _embedded(ref):  # This is no file of the bundle, and so is counted apart.
            if not isinstance(entry := self._held(name, role, len(data), lambda: data), str):
                contents.wrote("embedded files")
                return entry
            contents.skip("embedded files", entry)
        elif ref.startswith(("https://", "http://")):
            contents.skip("file references", "a file on the web is not loaded")
        else:
            contents.skip("file references", "the bundle does not have the file")
        return {"type": "file", "name": name}

    def _held(self, name: str, role: str, size: int, read: Callable[[], bytes]) -> Entry | str:
        """Give the entry that holds the file, or else the reason why there is none."""
        if size > MOST_FILE_BYTES:
            return f"they are larger than {MOST_FILE_BYTES >> 20} MiB"
        if size > self._room:
            return f"their chat would hold more than {MOST_CHAT_BYTES >> 20} MiB of files"
        if kind := picture_kind(data := read()):
            self._room -= size
            url = f"data:image/{kind};base64,{b64encode(data).decode()}"
            return {"type": "image", "name": name, "url": url}
        if not ((text := exact_text(data)) and text.content):
            return "they are neither pictures that a browser shows nor text"
        self._room -= size
        stored = {"data": {"content": text.content}, "meta": {"name": name}}
        # A reply shows only "file", and only "text" reaches a model without being on the server.
        if role != "user":
            return {"type": "file", "name": name, "size": size, "file": stored}
        own_id = f"document-{len(self.documents) + 1}"
        document = {"type": "text", "id": own_id, "name": name, "size": size, "file": stored}
        self.documents.append(document)
        return document


def _embedded(ref: str) -> bytes | None:
    try:
        return b64decode(ref[found.end() :]) if (found := _DATA_URL.match(ref)) else None
    except ValueError:
        return None
