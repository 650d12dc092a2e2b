"""An exporter's view of a bundle: what may leave it, and the account of what did."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import takewhile

import msgspec

from pam_core.bundles.reader import BundleReader
from pam_core.documents.lenient_reading import Json
from pam_core.errors import LimitExceeded
from pam_core.exporter_kit.conversations import Conversation
from pam_core.exporter_kit.memories import may_leave
from pam_core.redaction import Redactor
from pam_core.runtime import Runtime
from pam_core.sources import Member
from pam_core.sources.streams import chunks
from pam_core.spec.instants import epoch_seconds
from pam_core.validation.outlines import Outline
from pam_schemas.conversion import SkipReason
from pam_schemas.progress import Progress

_DECODER = msgspec.json.Decoder(Conversation)
_SECRETS = Redactor(["secrets"])
_NO_PLACE = "the destination has no place for them"


class Contents:
    """Count with `wrote` and `skip`. What an exporter leaves uncounted has no place in its result.

    The kinds are "conversations", "messages", "memories" and "relations", and for parts of
    messages any other plural, such as "citations". Files are counted by `carry`.
    """

    def __init__(
        self, bundle: BundleReader, runtime: Runtime, phase: str, max_chars: int | None = None
    ) -> None:
        # The caller's choice, for a destination that takes texts of a limited length.
        self.max_chars = max_chars
        self._phase = phase
        self._bundle = bundle
        self._on_progress = runtime.on_progress
        self._written: Counter[str] = Counter()
        self._skipped: Counter[tuple[str, str]] = Counter()
        self._carried: set[Member] = set()
        self._withheld: Counter[str] | None = None
        # By kind: the ids, or for attachments the paths, of what left with a key or password in it.
        self.with_secrets: dict[str, dict[str, None]] = {}
        self._in_hand: tuple[str, str] | None = None

    @cached_property
    def outlines(self) -> dict[str, Outline]:
        """Of every conversation, by its path in the bundle, oldest first. No file is read."""
        return dict(sorted(self._bundle.outlines().items(), key=_beginning))

    def conversations(self) -> Iterator[Conversation]:
        """In the order of `outlines`. Two of them may have one id, if the index lists only one."""
        files = self._bundle.files
        done, total = 0, sum(files[path].size for path in self.outlines)
        for number, path in enumerate(self.outlines, 1):
            conversation = self.conversation(path)
            self._in_hand = "conversations", conversation.id
            yield conversation
            done += files[path].size
            self._on_progress(Progress(self._phase, done, total, number))
        self._in_hand = None

    def memories(self) -> Iterator[Json]:
        """Those that may leave. The others are counted already."""
        withheld: Counter[str] = Counter()
        for memory in may_leave(self._bundle.memories(), withheld):
            self._in_hand = "memories", memory["id"]
            yield memory
        self._withheld, self._in_hand = withheld, None

    def relations(self) -> Iterator[Json]:
        """All of them, even those that name a memory which may not leave."""
        return self._bundle.items("relations")

    def attachment(self, ref: str | None) -> Member | None:
        """The file that a message names, if the bundle has it."""
        return self._bundle.attachment(ref) if ref else None

    @cached_property
    def attachments(self) -> dict[str, Member]:
        """By path: every file that is no PAM document, whether or not a message names it."""
        return {p: file for p, file in self._bundle.attachments.items() if p not in self.outlines}

    @cached_property
    def _paths(self) -> dict[Member, str]:
        return {file: path for path, file in self._bundle.files.items()}

    def carry(self, file: Member) -> None:
        """Count one of `attachments` as written, however often it is."""
        if file not in self._carried:
            self._carried.add(file)
            with file.open() as stream:
                if any(map(_holds_secret, takewhile(lambda chunk: 0 not in chunk, chunks(stream)))):
                    self.with_secrets.setdefault("attachments", {})[self._paths[file]] = None

    def leaving(self, data: bytes) -> bytes:
        """Note a key or password in what was made of the conversation or memory given last."""
        if self._in_hand and _holds_secret(data):
            kind, own_id = self._in_hand
            self.with_secrets.setdefault(kind, {})[own_id] = None
        return data

    def wrote(self, kind: str, count: int = 1) -> None:
        self._written[kind] += count

    def skip(self, kind: str, reason: str, count: int = 1) -> None:
        """The reason is a fixed phrase, and never quotes the user."""
        if count:
            self._skipped[kind, reason] += count

    def account(self) -> tuple[dict[str, int], list[SkipReason]]:
        """What was written by kind, and why the rest was not."""
        if self._withheld is None:
            sum(1 for _ in self.memories())
        written, skipped = self._written.copy(), self._skipped.copy()
        written["attachments"] = len(self._carried)
        for reason, count in (self._withheld or {}).items():
            skipped["memories", reason] = count
        summary = self._bundle.validate().summary
        with_files = {outline.head["id"] for outline in self.outlines.values()}
        index = self._bundle.items("conversations_index")
        elsewhere = sum(entry["id"] not in with_files for entry in index)
        skipped["conversations", "only their index entries are in the input"] = elsewhere
        totals = {
            "conversations": len(self.outlines) + elsewhere,
            "messages": summary.messages,
            "memories": summary.memories,
            "attachments": len(self.attachments),
            "relations": summary.relations,
            "embeddings": summary.embeddings,
        }
        for kind, total in totals.items():
            counted = written[kind] + sum(n for (of, _), n in skipped.items() if of == kind)
            skipped[kind, _NO_PLACE] += total - counted
        reasons = [SkipReason(*cause, count) for cause, count in skipped.items() if count]
        return dict.fromkeys(totals, 0) | written, reasons

    def conversation(self, path: str) -> Conversation:
        # A valid file may have a byte-order mark or half a surrogate pair, or be UTF-16.
        with suppress(msgspec.DecodeError, UnicodeError):
            return _DECODER.decode(self._bundle.files[path].read())
        return _DECODER.decode(msgspec.json.encode(self._bundle.valid_document(path)))


def _holds_secret(data: bytes) -> bool:
    try:
        return _SECRETS.may_match(data)
    except LimitExceeded:  # It holds more of them than could be redacted.
        return True


def _beginning(item: tuple[str, Outline]) -> tuple[float, str]:
    path, outline = item
    return epoch_seconds(outline.head["temporal"]["created_at"]), path
