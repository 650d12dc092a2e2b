"""Reads and writes the notes that a store keeps in the fragment of its `spec_uri`.

PAM allows no further field in a store, and a fragment changes no address.
"""

from typing import Literal
from urllib.parse import parse_qsl, quote, urlencode

from pam_core.model import Json

Note = Literal[
    # The `export_id` of the full export from which incremental exports have made this one.
    "base",
    # The `export_id` and `export_date` of the export that was edited to make this one.
    "edited",
    "as-of",
    # The removals of a store that was written as a single file.
    "removals",
]
_SPECIFICATION = "https://portable-ai-memory.org/spec/v1.0"
_NOTES = ("base", "edited", "as-of", "removals")


def note_in(store: Json, name: Note) -> str | None:
    return _notes(store).get(name)


def set_note(store: Json, name: Note, value: str | None) -> None:
    if (value or None) != note_in(store, name):
        notes = {key: text for key, text in (_notes(store) | {name: value}).items() if text}
        notes = dict(sorted(notes.items()))
        address = _address(store).partition("#")[0] or _SPECIFICATION
        store["spec_uri"] = f"{address}#{urlencode(notes, quote_via=quote)}".removesuffix("#")


def clear_notes(store: Json) -> None:
    if _notes(store):
        store["spec_uri"] = _address(store).partition("#")[0]


def _address(store: Json) -> str:
    return address if isinstance(address := store.get("spec_uri"), str) else ""


def _notes(store: Json) -> dict[str, str | None]:
    pairs = parse_qsl(_address(store).partition("#")[2])
    return {name: value for name, value in pairs if name in _NOTES}
