"""Records everything that was left out of a bundle for good, so that merging keeps it away.

It holds hashes, never words, and nothing at all of redacted words. How a key is made must never
change.
"""

import hashlib
import re
from collections.abc import Iterable
from typing import Any, Literal

import msgspec
from msgspec import Struct

from pam_core.bundles.fingerprints import Fingerprint, TextFinder, fingerprint
from pam_core.bundles.fragment import note_in
from pam_core.bundles.reader import BundleReader
from pam_core.documents.layout import REMOVALS_FILE
from pam_core.documents.reading import read_whole
from pam_core.documents.syntax_errors import NotJson
from pam_core.errors import InvalidInput
from pam_core.model import Json
from pam_core.model.conversation import Message
from pam_core.redaction import MARK
from pam_core.spec.instants import in_utc
from pam_core.spec.integrity import content_hash
from pam_core.spec.quotes import wording
from pam_schemas.options import RedactKind

_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_UNIQUE_ID = re.compile(_UUID, re.IGNORECASE)
_UNIQUE_PATH = re.compile(rf"attachments/{_UUID}\b[^/]*", re.IGNORECASE)
_LONGEST_OLD_QUOTE = 200
_FULL_STOPS = ".。"
# Gemini's log in HTML has whole seconds, and other marks in its text than the log in JSON.
SECOND = len("2026-01-01T00:00:00")
_NOT_WORDING = re.compile(r"\W+")


class Removals(Struct, kw_only=True):
    version: Literal[2] = 2
    # The keys of the memories, conversations and files that were dropped.
    dropped: set[str] = set()
    # What the dropped memories said, and the quotes from which they were inferred.
    texts: set[Fingerprint] = set()
    quotes: set[Fingerprint] = set()
    # The keys of the places in messages at which dropped files were attached.
    attachments: set[str] = set()
    # The keys of the prompts in dropped Gemini chats.
    exchanges: set[str] = set()
    # What was redacted, and so must be redacted in whatever joins the bundle.
    kinds: set[RedactKind] = set()
    has_words: bool = False
    # Version 1 kept each quote among `dropped`, with nothing but its length to find it by.
    quote_lengths: set[int] = set()

    def __bool__(self) -> bool:
        return bool(self.dropped or self.texts or self.is_redacted)

    @property
    def is_redacted(self) -> bool:
        return bool(self.kinds) or self.has_words

    def has_dropped(self, keys: Iterable[str]) -> bool:
        return not self.dropped.isdisjoint(keys)

    def add_text(self, text: str) -> None:
        """A text that is nothing but marks tells nothing, and would be found in every mark."""
        found = fingerprint(text)
        if found and (MARK not in text or fingerprint(text.replace(MARK, ""))):
            self.texts.add(found)

    def add_quote(self, quote: str) -> None:
        self.quotes.update(filter(None, [fingerprint(quote)]))

    def text_finder(self) -> TextFinder:
        return TextFinder(self.texts)

    def has_old_quote(self, text: str, start: int, end: int) -> bool:
        """Tell whether a quote that version 1 recorded overlaps this piece of the text."""
        lengths = [length for length in self.quote_lengths if length <= _LONGEST_OLD_QUOTE]
        places = range(max(0, start - max(lengths, default=0) + 1), end if lengths else 0)
        return any(
            _key("quote", text[place : place + length]) in self.dropped
            for place in places
            # A quote never begins inside a word.
            if not (place and (pair := text[place - 1 : place + 1]).isascii() and pair.isalnum())
            for length in lengths
            if place + length > start
        )


def united(several: Iterable[Removals]) -> Removals:
    fields: dict[str, Any] = msgspec.structs.asdict(Removals())
    for removals in several:
        for name in fields.keys() - {"version"}:
            fields[name] |= getattr(removals, name)
    return Removals(**fields)


def read_removals(bundle: BundleReader, store: Json) -> Removals:
    """Read them from the side file, and from a store that was written as a single file."""
    documents = []
    try:
        if bundle.removals_path:
            documents.append(read_whole(bundle.files[bundle.removals_path], bundle.limits).value)
        if note := note_in(store, "removals"):
            documents.append(msgspec.json.decode(note))
        return united(map(_from_any_version, documents))
    except (NotJson, msgspec.DecodeError, LookupError, TypeError, RecursionError):
        raise InvalidInput(
            f"The bundle's {REMOVALS_FILE} is damaged, or was written by a later release. Without "
            "that file the bundle can be used, but what was dropped may come back in a merge.",
            bundle.validate(),
        ) from None


def _from_any_version(document: Json) -> Removals:
    if document["version"] == 1:
        # Version 1 tells that something was redacted, but not what, so the person is asked.
        was_redacted = any(value for name, value in document.items() if name.startswith("redacted"))
        document = document | {"version": 2, "has_words": was_redacted}
    return msgspec.convert(document, Removals)


def encode_removals(removals: Removals) -> bytes:
    return msgspec.json.encode(removals, order="deterministic")


def id_key(own: str) -> str:
    """Record an id, so that dropping it again gives no warning. Many stores have an 'm1'."""
    return _key("id", own)


def wording_key(text: str) -> str:
    return _key("wording", wording(text))


def wording_keys(text: str) -> list[str]:
    """Give the keys by which a memory with these words may have been dropped."""
    bare = text.rstrip().rstrip(_FULL_STOPS)
    wordings = dict.fromkeys([text, *(bare + stop for stop in ("", *_FULL_STOPS))])
    return [wording_key(text), *(_key("content", content_hash(each)) for each in wordings)]


def memory_keys(memory: Json) -> list[str]:
    """One key finds the same words anywhere, and one finds this very memory in other words."""
    origin = memory["provenance"]["platform"], in_utc(memory["temporal"]["created_at"])
    return [_key("content", memory["content_hash"]), _key("memory", memory["id"], *origin)]


def conversation_keys(entry: Json, provider_id: str | None) -> list[str]:
    platform, own = entry["platform"], entry["id"]
    beginning = "" if _UNIQUE_ID.fullmatch(own) else in_utc(entry["temporal"]["created_at"])
    by_provider = [provider_key(platform, provider_id)] if provider_id else []
    return [_key("conversation", platform, own, beginning), *by_provider]


def exported_keys(provider_id: str) -> list[str]:
    """Our exports give a conversation's own id, which then passes for the provider's."""
    return [id_key(provider_id)] if _UNIQUE_ID.fullmatch(provider_id) else []


def provider_key(platform: str, provider_id: str) -> str:
    return _key("provider", platform, provider_id)


def opening_key(entry: Json, opening: str) -> str:
    """This key finds a conversation again in an export that gives it another id, or none."""
    own = "" if opening else entry["id"]
    return _key("opening", entry["platform"], in_utc(entry["temporal"]["created_at"]), opening, own)


def beginning_key(entry: Json, opening: str) -> str:
    """This key finds a conversation again in another tool, which keeps its time to the second."""
    time = (in_utc(entry["temporal"]["created_at"]) or "")[:SECOND]
    return _key("beginning", time, opening.strip() or entry["id"])


def exchange_key(time: str, text: str) -> str:
    """This key finds a message of Gemini's log again, in whichever chat an export puts it."""
    return _key("exchange", time[:SECOND], _NOT_WORDING.sub("", text))


def file_keys(path: str, size: int) -> list[str]:
    """A path that conversion made names one file, even once redaction has changed its size."""
    return [_key("file", path, size), *([_key("file", path)] if _UNIQUE_PATH.match(path) else [])]


def unlinked_key(sha256: str) -> str:
    """Providers still export the files of a deleted chat, and those then get other paths."""
    return _key("unlinked", sha256)


def attachment_key(chat_id: str, message: Message, position: int, kind: str) -> str:
    """This key finds a dropped file's place in an export that names the file and lacks it."""
    return _key("attachment", chat_id, message.id, in_utc(message.created_at), position, kind)


def _key(*parts: object) -> str:
    text = "\0".join(map(str, parts))
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
