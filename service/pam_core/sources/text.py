"""Reads text however it was saved: with a byte-order mark, as UTF-16 or UTF-32, or by Windows."""

import codecs
from typing import BinaryIO, NamedTuple

from pam_core.sources.streams import open_pipe

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# Without a mark: which of the first four bytes are zero, given that the text starts in ASCII.
_ZEROS = {
    (False, True, True, True): "utf-32-le",
    (True, True, True, False): "utf-32-be",
    (False, True, False, True): "utf-16-le",
    (True, False, True, False): "utf-16-be",
}
_WINDOWS_FALLBACK = "pam-windows-1252"


class Encoding(NamedTuple):
    codec: str
    mark_bytes: int


PLAIN_UTF8 = Encoding("utf-8", 0)


def detect_encoding(head: bytes) -> Encoding:
    for mark, codec in _MARKS.items():
        if head.startswith(mark):
            return Encoding(codec, len(mark))
    if 0 not in head[:4]:
        return PLAIN_UTF8
    zeros = tuple(byte == 0 for byte in head[:4])
    return next((Encoding(c, 0) for z, c in _ZEROS.items() if z == zeros), PLAIN_UTF8)


def as_utf8(stream: BinaryIO) -> tuple[BinaryIO, Encoding]:
    """The same text as UTF-8 without a mark, and what it was. Bad UTF-8 is passed on as it is."""
    head = stream.read(4)
    encoding = detect_encoding(head)
    ahead = [head[encoding.mark_bytes :]]

    def pull(size: int) -> bytes:
        return (ahead and ahead.pop()) or stream.read(size)

    if encoding.codec == "utf-8":
        return open_pipe(pull, stream.close), encoding
    decoder = codecs.getincrementaldecoder(encoding.codec)("replace")

    def pull_transcoded(size: int) -> bytes:
        while True:
            data = pull(size)
            if (text := decoder.decode(data, final=not data)) or not data:
                return text.encode()

    return open_pipe(pull_transcoded, stream.close), encoding


def decode_leniently(data: bytes) -> tuple[str, bool]:
    """UTF-8, with stray bytes read as Windows-1252; and whether there were any."""
    try:
        return data.decode(), False
    except UnicodeDecodeError:
        codecs.register_error(_WINDOWS_FALLBACK, _as_windows_1252)
        return data.decode(errors=_WINDOWS_FALLBACK), True


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end
