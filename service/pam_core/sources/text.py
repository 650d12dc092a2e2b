"""Turns bytes into text. No other module chooses an encoding, or decides what is text."""

import codecs
import json
import re
from contextlib import suppress
from itertools import islice
from typing import BinaryIO, NamedTuple

from pam_core.sources.streams import CHUNK_BYTES, chunks, open_pipe

UTF8 = "utf-8"
MARKED_UTF8 = "utf-8-sig"
# This many of a file's first bytes tell whether it is text.
HEAD_BYTES = 1024

# These formats begin as text, and go on in an encoding or compression of their own.
_OTHER_FORMATS = (b"%PDF", b"{\\rtf")
_UNREADABLE = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f\ufffd]")


class Text(NamedTuple):
    content: str
    codec: str
    # False if the encoding was guessed, so that letters beyond ASCII may be wrong.
    is_certain: bool

    @property
    def doubt(self) -> str | None:
        """Word the warning for a text whose encoding was guessed."""
        return None if self.is_certain else not_utf8(self.codec)

    def encode(self, content: str) -> bytes:
        """Encode other content as this text was encoded."""
        return content.encode(self.codec)


def not_utf8(codec: str) -> str:
    return f"The text is not valid UTF-8, and was read as {codec}."


def is_text(head: bytes) -> bool:
    """A few control characters, such as a terminal's, do not make a file binary."""
    codec = json.detect_encoding(head)
    start = head[:HEAD_BYTES].decode("latin-1" if codec.startswith(UTF8) else codec, "replace")
    is_readable = len(_UNREADABLE.findall(start)) <= len(start) // 50
    return is_readable and not head.startswith(_OTHER_FORMATS)


def decode_text(data: bytes, errors: str = "replace", *, is_whole: bool = True) -> Text:
    """Decode Unicode as what it is, and anything else as chardet says."""
    codec: str = json.detect_encoding(data)
    with suppress(UnicodeError):
        return Text(codecs.getincrementaldecoder(codec)().decode(data, is_whole), codec, True)
    import chardet  # Few files need it, and it takes 30 ms to load.

    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(data, encoding_era=era, prefer_superset=True, compat_names=False)
    codec = guess["encoding"] or codec
    return Text(data.decode(codec, errors), codec, False)


def exact_text(data: bytes) -> Text | None:
    """Give None for a binary file, and for one with bytes that its encoding lacks."""
    with suppress(UnicodeError):
        return decode_text(data, "strict") if is_text(data) else None
    return None


def codec_of(stream: BinaryIO) -> str:
    """A file may be too large to hold, so its first pieces beyond ASCII speak for all of it."""
    with as_utf8(stream)[0] as text:
        pieces = islice((chunk for chunk in chunks(text) if not chunk.isascii()), 2)
        return decode_text(b"".join(pieces), is_whole=False).codec


def as_utf8(stream: BinaryIO, legacy_codec: str = UTF8) -> tuple[BinaryIO, str]:
    """Give the text as UTF-8 without a mark, and name its codec. Bad UTF-8 passes unchanged."""
    head = stream.read(4)
    codec = json.detect_encoding(head) if legacy_codec == UTF8 else legacy_codec
    ahead = [head.removeprefix(codecs.BOM_UTF8)]

    def pull(size: int) -> bytes:
        return (ahead and ahead.pop()) or stream.read(size)

    if codec in (UTF8, MARKED_UTF8):
        return open_pipe(pull, stream.close), codec
    texts = codecs.iterdecode(iter(lambda: pull(CHUNK_BYTES), b""), codec, "replace")
    return open_pipe(lambda size: next(texts, "").encode(), stream.close), codec
