"""`prod-mc-asset-server/<asset id>/content`: files that have no name, extension or type."""

import re
from collections.abc import Iterator
from contextlib import suppress

import filetype

from pam_core.errors import UnreadableArchive
from pam_core.importer_kit import Export, File
from pam_core.sources import Member

_ASSET = re.compile(r"(?:^|/)prod-mc-asset-server/([^/]+)")
_HEX_HEAD = 1024


class Assets:
    def __init__(self, export: Export) -> None:
        self._export = export
        self._members: dict[str, Member] = {}
        self._others: list[tuple[str, Member]] = []
        # `content` first: whatever lies beside it only stands in when it is absent.
        for member in sorted(export.members, key=lambda member: member.name != "content"):
            found = _ASSET.search(member.path)
            if found and self._members.setdefault(found[1], member) is not member:
                self._others.append((found[1], member))

    def __contains__(self, asset: str) -> bool:
        return asset in self._members

    def file(self, asset: str, name: str | None = None) -> File:
        self._export.mark(asset)
        member = self._members.get(asset)
        if member and (data := self._from_hex(member)):
            return File(name=name, data=data, provider_id=asset)
        return File(name=name, member=member, provider_id=asset)

    def image_at(self, path: str) -> File:
        """Take an id, or a path such as `users/<account>/generated/<asset id>/image.jpg`."""
        *folders, name = path.partition("?")[0].split("/")
        image = self.file(folders[-1], name) if folders else self.file(name)
        image.type = "image"
        return image

    def unreferenced(self) -> Iterator[File]:
        """Imagine's pictures and videos, and files whose conversation is gone."""
        for asset, member in self._members.items():
            if asset not in self._export.marked:
                self._export.at(member)
                yield self.file(asset, name=asset)
        for asset, member in self._others:
            if member.name == "previewdoc":
                self._export.skip("attachments", "it is Grok's preview of a file that is kept")
            else:
                yield self._export.unnamed(member, asset, asset)

    def _from_hex(self, member: Member) -> bytes | None:
        """Some exports spell the bytes in hex. Only a known signature tells that from a text."""
        if member.size <= self._export.limits.max_record_bytes:
            # A damaged file is reported when it is carried.
            with suppress(ValueError, UnreadableArchive):
                head = bytes.fromhex(member.read(_HEX_HEAD).decode())
                if head and filetype.guess(head):
                    return bytes.fromhex(member.read().decode())
        return None
