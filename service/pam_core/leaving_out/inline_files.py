"""Decodes the files that a document holds in itself, as `data:` URLs."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote_from_bytes, unquote_to_bytes

from ahocorasick_rs import BytesAhoCorasick

from pam_core.documents.decoding import walk
from pam_core.model import Json
from pam_core.reporting.rules import JsonPath
from pam_core.sources.text import Text, exact_text

_HEADER = re.compile(r"data:(?:[\w.+-]+/[\w.+-]+)?(?:;[^,]{1,400})?,", re.IGNORECASE)
_OPENINGS = BytesAhoCorasick([b'"data:', b'"DATA:', b'"Data:'])
_BASE64 = re.compile(r"[\w+/\s-]*+=*+\s*+", re.ASCII)


class InlineFile(NamedTuple):
    # Up to and with the comma.
    header: str
    is_base64: bool
    size: int
    # None unless it is text.
    text: Text | None

    def encode(self, content: str) -> str:
        """Give what follows the header, for this content."""
        assert self.text is not None
        data = self.text.encode(content)
        return b64encode(data).decode() if self.is_base64 else quote_from_bytes(data)


def inline_file(value: str) -> InlineFile | None:
    if not (header := _HEADER.match(value)):
        return None
    data = unquote_to_bytes(value[header.end() :])
    if is_base64 := header[0].lower().endswith(";base64,"):
        if (decoded := _from_base64(data)) is None:
            return None
        data = decoded
    return InlineFile(header[0], is_base64, len(data), exact_text(data))


def may_hold_inline_file(data: bytes) -> bool:
    return bool(_OPENINGS.find_matches_as_indexes(data))


def inline_files(document: Json) -> Iterator[tuple[JsonPath, InlineFile]]:
    for path, value in walk(document):
        if isinstance(value, str) and (file := inline_file(value)):
            yield path, file


def _from_base64(data: bytes) -> bytes | None:
    with suppress(ValueError):
        if _BASE64.fullmatch(data.decode("ascii")):
            # Padding beyond what is needed is ignored, and some writers leave it out.
            return b64decode(data + b"==", b"-_")
    return None
