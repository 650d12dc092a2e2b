"""Walks a JSON text of any size, and hands out its values as raw slices.

msgspec skips over a value at about 1 GB/s, and its complaint about "trailing characters" says
where the value ended. That is all the parsing done here; decoding is left to the caller.
"""

import json
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import msgspec

from pam_core.limits import Limits
from pam_core.sources.streams import CHUNK_BYTES

_skip_value = msgspec.json.Decoder(msgspec.Raw).decode
_TRAILING = "JSON is malformed: trailing characters (byte "
_COMPLAINT = re.compile(r"JSON is malformed: (.*) \(byte (\d+)\)")
_NOT_SPACE = re.compile(rb"[^ \t\r\n]")
_SPACE = b" \t\r\n"
_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"|["\[\]{}]', re.DOTALL)
_HIGH_SURROGATE_ALONE = re.compile(rb"\\u[dD][89abAB]..(?!\\u[dD][c-fC-F])")
_END_OF_SCALAR = re.compile(rb"[,\]}\s]")
# A complaint this close to the end of the buffer may only mean that a token was cut in two.
_LONGEST_CUT_TOKEN = 16
# Small enough that a decoded run stays in the processor's cache.
_RUN_BYTES = 1 << 16


class Slice(NamedTuple):
    data: bytes
    offset: int


class JsonSyntaxError(Exception):
    """`offset` counts bytes from 0. The reason quotes nothing from the text."""

    def __init__(self, reason: str, offset: int) -> None:
        super().__init__(reason)
        self.reason = reason
        self.offset = offset


class JsonTruncated(JsonSyntaxError):
    def __init__(self, offset: int) -> None:
        super().__init__("the text ends in the middle of a value", offset)


class JsonReader:
    """Moves a cursor through UTF-8 JSON.

    Slices are well-formed, except that they may hold bad UTF-8, lone surrogates, duplicate keys
    and numbers out of range. A `lenient` reader also hands out malformed values whose brackets
    and quotes balance, so that one bad record need not cost the ones after it.
    """

    def __init__(self, stream: BinaryIO, limits: Limits, *, lenient: bool = False) -> None:
        self._stream = stream
        self._limits = limits
        self._lenient = lenient
        self._buffer = b""
        self._scanned = b""  # The buffer, or a copy of equal length with surrogates masked.
        self._position = 0
        self._dropped = 0
        self._ended = False
        self._no_guess_before = 0

    @property
    def offset(self) -> int:
        return self._dropped + self._position

    def peek(self) -> bytes:
        """Give the first byte of what comes next, or b"" at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._position)):
            self._position = len(self._buffer)
            if not self._read_more():
                return b""
        self._position = found.start()
        return found[0]

    def value(self) -> Slice:
        """Give the next value whole."""
        self.peek()
        while (size := self._measure_value()) is None:
            self._limits.require_record_size(len(self._buffer) - self._position)
            if self._ended:
                raise JsonTruncated(self._dropped + len(self._buffer))
            self._read_more()
        self._limits.require_record_size(size)
        return self._take(size)

    def skip(self) -> None:
        """Pass over the next value, in flat memory if it is an array."""
        if self.peek() == b"[":
            for _ in self.runs():
                pass
        else:
            self.value()

    def elements(self) -> Iterator[int]:
        """Stop before each item of the next array, giving its index. The caller must read it."""
        return self._entries(b"[", b"]")

    def runs(self) -> Iterator[Slice]:
        """Give the next array in pieces, each a JSON array of one or more whole items.

        That is much faster for small items. A slice's offset is that of its added "[".
        """
        for _ in self.elements():
            data, offset = self._guess_run() or self.value()
            yield Slice(b"[%b]" % data, offset - 1)

    def fields(self) -> Iterator[tuple[str, int]]:
        """Stop before each value of the next object, giving its key and the key's offset.

        A value that the caller does not read is skipped.
        """
        for _ in self._entries(b"{", b"}"):
            if self.peek() != b'"':
                raise self._unexpected("expected a key in double quotes")
            key, offset = self.value()
            self.expect(b":")
            self.peek()
            before = self.offset
            yield _decode_key(key, offset), offset
            if self.offset == before:
                self.skip()

    def end(self) -> None:
        """Require that nothing but white space is left."""
        if self.peek():
            raise self._unexpected("trailing characters")

    def _entries(self, opening: bytes, closing: bytes) -> Iterator[int]:
        self.expect(opening)
        index = 0
        while self.peek() != closing:
            if index:
                comma = self.offset
                self.expect(b",", f"expected ',' or '{closing.decode()}'")
                if self.peek() == closing:
                    if self._lenient:
                        break
                    raise JsonSyntaxError("trailing comma", comma)
            yield index
            index += 1
        self._position += 1

    def expect(self, token: bytes, reason: str = "") -> None:
        """Pass over one punctuation mark, which must come next."""
        if self.peek() != token:
            raise self._unexpected(reason or f"expected '{token.decode()}'")
        self._position += 1

    def _unexpected(self, reason: str) -> JsonSyntaxError:
        return JsonSyntaxError(reason, self.offset) if self.peek() else JsonTruncated(self.offset)

    def _take(self, size: int) -> Slice:
        start = self._position
        self._position += size
        taken = Slice(self._buffer[start : start + size].rstrip(_SPACE), self._dropped + start)
        if size > max(CHUNK_BYTES, len(self._buffer) // 4):
            self._drop_what_was_read()
        return taken

    def _drop_what_was_read(self) -> None:
        self._buffer = self._scanned = self._buffer[self._position :]
        self._dropped += self._position
        self._position = 0

    def _measure_value(self) -> int | None:
        """Give the size of the value at the cursor, or None if the buffer lacks some of it."""
        rest = memoryview(self._scanned)[self._position :]
        try:
            _skip_value(rest)
        except msgspec.DecodeError as error:
            complaint = str(error)
        except RecursionError:
            raise self._limits.too_deep() from None
        else:
            # Only a number can go on in the next chunk.
            return len(rest) if self._ended or rest[-1] not in b"0123456789" else None
        if complaint.startswith(_TRAILING):
            return int(complaint[len(_TRAILING) : -1]) - 1
        found = _COMPLAINT.match(complaint)
        # Searching the whole buffer for each malformed record would take quadratic time.
        parsed = rest[: int(found[2]) + _LONGEST_CUT_TOKEN] if found else rest
        may_be_half_a_pair = "surrogate" in complaint or _HIGH_SURROGATE_ALONE.search(parsed)
        if may_be_half_a_pair and self._mask_surrogates():
            return self._measure_value()
        if not found or (not self._ended and int(found[2]) > len(rest) - _LONGEST_CUT_TOKEN):
            return None
        if self._lenient:
            return self._measure_malformed()
        raise JsonSyntaxError(found[1], self.offset + int(found[2]))

    def _mask_surrogates(self) -> bool:
        """msgspec takes half a surrogate pair for a syntax error, or for the end of the text."""
        if self._scanned is not self._buffer:
            return False
        rest = self._buffer[self._position :]
        masked = rest.replace(b"\\ud", b"\\u0").replace(b"\\uD", b"\\u0")
        if masked == rest:
            return False
        self._scanned = self._buffer[: self._position] + masked
        return True

    def _measure_malformed(self) -> int | None:
        if self._buffer[self._position] not in b'"[{':
            end = _END_OF_SCALAR.search(self._buffer, self._position)
            if end and end.start() == self._position:
                raise self._unexpected("expected a value")
            return end.start() - self._position if end else None
        depth = 0
        for token in _STRING_OR_BRACKET.finditer(self._buffer, self._position):
            first = self._buffer[token.start()]
            if first != ord('"'):
                depth += 1 if first in b"[{" else -1
            elif token.end() - token.start() == 1:
                return None
            if depth == 0:
                return token.end() - self._position
        return None

    def _guess_run(self) -> Slice | None:
        """Cut before a later item that begins like this one; the cut is right if it parses."""
        if self.offset < self._no_guess_before or self.peek() != b"{":
            return None
        if len(self._buffer) - self._position < _RUN_BYTES:
            self._read_more()
        start = self._position
        limit = min(start + min(_RUN_BYTES, self._limits.max_record_bytes), len(self._buffer))
        opening = self._scanned[start : start + 64].partition(b":")[0]
        cut = limit
        for _ in range(4):
            # With no later item in sight, the array may well end before the limit.
            cut = self._scanned.rfind(opening, start + 1, cut)
            run = self._scanned[start : limit if cut < 0 else cut].rstrip(_SPACE)
            if size := _measure_run(run.removesuffix(b",")):
                return self._take(size)
            if cut < 0:
                break
        self._no_guess_before = self._dropped + limit
        return None

    def _read_more(self) -> bool:
        if self._ended:
            return False
        self._drop_what_was_read()
        # Doubling keeps the rescans of one very large value linear.
        held = len(self._buffer)
        pieces, added = [self._buffer], 0
        while piece := self._stream.read(max(CHUNK_BYTES, held) - added):
            pieces.append(piece)
            added += len(piece)
            if added >= held:
                break
        self._buffer = self._scanned = b"".join(pieces)
        self._ended = not added
        return bool(added)


def _measure_run(text: bytes) -> int:
    """Count the bytes of whole array items at the start of `text`, or give 0 if unsure."""
    try:
        _skip_value(b"[%b]" % text)
    except msgspec.DecodeError as error:
        complaint = str(error)
        if not complaint.startswith(_TRAILING):
            return 0
        # The array's own closing bracket came first.
        return text.rindex(b"]", 0, int(complaint[len(_TRAILING) : -1]) - 2)
    except RecursionError:
        return 0
    return len(text) if text.endswith(b"}") else 0


def _decode_key(data: bytes, offset: int) -> str:
    try:
        key: str = json.loads(data.decode(errors="surrogateescape"), strict=False)
    except ValueError:
        raise JsonSyntaxError("invalid escape in a key", offset) from None
    return key
