"""Turns byte offsets into lines and columns."""

from collections.abc import Iterable

from pam_core.reporting.rules import Fault
from pam_core.sources.streams import Opener, chunks
from pam_core.sources.text import as_utf8

_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def locate_offsets(faults: Iterable[tuple[int, Fault]], open_file: Opener) -> None:
    """Give each fault the line and column of its offset, in bytes of the text as UTF-8."""
    line, column, position, after_return = 1, 1, 0, False
    with as_utf8(open_file())[0] as text:
        for offset, fault in sorted(faults, key=lambda pair: pair[0]):
            for chunk in chunks(text, limit=offset - position):
                data = chunk.removeprefix(b"\n") if after_return else chunk
                after_return = chunk.endswith(b"\r")
                if b"\r" in data:
                    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                if b"\n" in data:
                    line, column, data = line + data.count(b"\n"), 1, data.rpartition(b"\n")[2]
                column += len(data if data.isascii() else data.translate(None, _CONTINUATION_BYTES))
            fault.line, fault.column, position = line, column, offset
