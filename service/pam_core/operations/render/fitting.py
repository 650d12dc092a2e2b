"""Fits whole memories into a number of characters."""

from collections.abc import Iterator

from pam_core.exporter_kit.memories import HEADINGS
from pam_core.operations.render.selection import Item
from pam_core.operations.render.styles import Style
from pam_core.sources.spool import Spool
from pam_schemas.rendering import Rendering

# Memories matter more than the words that introduce them.
_LARGEST_SHARE_OF_INTRODUCTION = 0.25


def fit(items: list[Item], texts: Spool, style: Style, room: int, postscript: str) -> Rendering:
    """The items come with the most useful first. The postscript is added if there is room."""
    before, note = style.introduction, ""
    kept, length = _choose(items, style, room)
    if len(kept) < len(items):
        before = before if len(before) <= room * _LARGEST_SHARE_OF_INTRODUCTION else ""
        kept, length = _choose(items, style, room - len(before) - len(_note(len(items))))
        note = _note(len(items) - len(kept))
    if not kept:
        note = first_to_fit(room, note, f"{len(items)} left out")
        return Rendering(note + first_to_fit(room - len(note), postscript), 0, len(items))
    room -= length + len(note)
    before = first_to_fit(room, before)
    # As UTF-8, and decoded once: with one emoji, each copy of the text is four times that size.
    data = bytearray(before.encode())
    for piece in _body(kept, texts, style):
        data += piece
    data += (note + first_to_fit(room - len(before), postscript)).encode()
    return Rendering(data.decode(), len(kept), len(items) - len(kept))


def _choose(items: list[Item], style: Style, room: int) -> tuple[list[Item], int]:
    """Give those that fit, and their length. One that is too long leaves its room to others."""
    kept, length = [], sum(map(len, style.frame))
    # The first item of a type also pays for its heading.
    headings = {kind: sum(map(len, style.group(kind))) for kind in HEADINGS}
    for item in items:
        if (longer := length + item.length + headings[item.type]) <= room:
            length, headings[item.type] = longer, 0
            kept.append(item)
    return kept, length


def _body(items: list[Item], texts: Spool, style: Style) -> Iterator[bytes]:
    yield style.frame[0].encode()
    for memory_type in HEADINGS:
        if places := [item.place for item in items if item.type == memory_type]:
            opening, closing = style.group(memory_type)
            yield opening.encode()
            yield from map(texts.__getitem__, places)
            yield closing.encode()
    yield style.frame[1].encode()


def _note(left_out: int) -> str:
    return f"({left_out} {'memory' if left_out == 1 else 'memories'} left out for length.)\n"


def first_to_fit(room: int, *texts: str) -> str:
    return next((text for text in texts if len(text) <= room), "")
