"""Reads an attachment as text, if it is text and small enough to search."""

from pam_core.sources import Member
from pam_core.sources.text import HEAD_BYTES, Text, exact_text, is_text

LARGEST_SEARCHED_BYTES = 64 << 20


def text_of(file: Member) -> Text | None:
    is_searchable = file.size <= LARGEST_SEARCHED_BYTES and is_text(file.read(HEAD_BYTES))
    return exact_text(file.read()) if is_searchable else None
