"""Keeps control characters in users' text from acting on a terminal or breaking XML."""

import re

# Control characters, line separators, marks that reorder text, and what XML has no room for.
_HARMFUL = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_COLOUR = re.compile(r"\x1b\[[0-9;:]*+[mK]")
_ASCII_CONTROLS = bytes([*range(9), *range(11, 32), 127])
_ASCII_CONTROL = re.compile(b"[%b]" % _ASCII_CONTROLS)
_C1_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")
_LINE_SEPARATOR = re.compile(rb"\xe2\x80[\xa8\xa9]")
_REPLACEMENT = "\ufffd".encode()


def escaped(text: str) -> str:
    """Make one line of text, with each harmful character written as its JSON escape."""
    return _HARMFUL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def escaped_json(data: bytes) -> bytes:
    """Escape the controls and line separators that JSON allows raw. The value stays the same."""
    for first_byte, pattern in ((0xC2, _C1_CONTROL), (0xE2, _LINE_SEPARATOR)):
        if first_byte in data:
            data = pattern.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), data)
    return data.replace(b"\x7f", b"\\u007f")


def without_colours(text: str) -> str:
    """Remove the codes with which a tool coloured its output."""
    return _COLOUR.sub("", text) if "\x1b" in text else text


def without_controls(data: bytes) -> bytes:
    """Put U+FFFD in place of each control character of UTF-8 text, but for tabs and line feeds."""
    if len(data.translate(None, _ASCII_CONTROLS)) < len(data):
        data = _ASCII_CONTROL.sub(_REPLACEMENT, data)
    return _C1_CONTROL.sub(_REPLACEMENT, data) if 0xC2 in data else data
