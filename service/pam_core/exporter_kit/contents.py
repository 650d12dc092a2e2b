"""An exporter's view of a bundle: what may leave it, and the account of what did."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import takewhile

from pam_core.bundles.bundle import Bundle
from pam_core.errors import LimitExceeded
from pam_core.exporter_kit.memories import may_leave
from pam_core.model import Json
from pam_core.model.conversation import Conversation
from pam_core.processes import in_main_process
from pam_core.redaction import SECRETS
from pam_core.sources import Member
from pam_core.sources.streams import chunks
from pam_core.spec.instants import Period, epoch_seconds
from pam_core.validation.outlines import Outline
from pam_schemas.conversion import SkipReason
from pam_schemas.report import Summary

_PICTURE = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF.{4}WEBP)"
    rb"|(?P<avif>.{4}ftypavi[fs])|(?P<bmp>BM.{4}\0{4})",
    re.DOTALL,
)
_MOST_NAMED = 1000
_NO_PLACE = "the destination has no place for them"


class Contents:
    """Count with `wrote` and `skip`. What an exporter leaves uncounted has no place in its result.

    The kinds are "conversations", "messages", "memories" and "relations", and for parts of
    messages any other plural, such as "citations". Files are counted by `carry`.
    """

    def __init__(
        self, bundle: Bundle, phase: str, max_chars: int | None = None, since: str | None = None
    ) -> None:
        # The caller's choice, for a destination that takes texts of a limited length.
        self.max_chars = max_chars
        self.period = Period.between(since, None)
        self.phase = phase
        self.bundle = bundle
        # What was written by kind, and what was skipped by kind and reason.
        self._counts: Counter[str | tuple[str, str]] = Counter()
        self._carried: set[Member] = set()
        self._left_out: dict[Member, str] = {}
        self._withheld: Counter[str] | None = None
        # By kind: the ids, or for attachments the paths, of what left with a key or password in it.
        self.with_secrets: dict[str, dict[str, None]] = {}
        self.skipped_in: dict[str, list[str]] = {}
        self._memory_in_hand: str | None = None

    @cached_property
    def outlines(self) -> dict[str, Outline]:
        """Give each conversation's outline by its path, oldest first, without reading a file."""
        return dict(sorted(self.bundle.outlines().items(), key=_beginning))

    def each(
        self, work: Callable[[str, Conversation], bytes | None]
    ) -> Iterator[tuple[str, bytes]]:
        """Give each conversation's path with what `work` makes of it, unless that is None.

        Apart from counting here, `work` must change nothing, so that it can run in any process.
        """

        def counted_apart(path: str) -> tuple[bytes | None, Counter[str | tuple[str, str]]]:
            so_far, self._counts = self._counts, Counter()
            if (data := work(path, conversation := self.bundle.conversation(path))) is not None:
                self.wrote("conversations")
                self._look_for_secrets("conversations", conversation.id, [data])
            own, self._counts = self._counts, so_far
            return data, own

        paths, shared = list(self.outlines), [self, *self.bundle.attachments.values()]
        results = self.bundle.map(counted_apart, self.phase, paths, shared)
        for path, (data, counts) in zip(paths, results, strict=True):
            self._counts.update(counts)
            for reason in dict.fromkeys(key[1] for key in counts if isinstance(key, tuple)):
                if len(ids := self.skipped_in.setdefault(reason, [])) < _MOST_NAMED:
                    ids.append(self.outlines[path].id)
            if data is not None:
                yield path, data

    def memories(self) -> Iterator[Json]:
        """Give the memories that may leave, and count the others as skipped."""
        withheld: Counter[str] = Counter()
        for memory in may_leave(self.bundle.memories(), withheld):
            self._memory_in_hand = memory["id"]
            yield memory
        self._withheld, self._memory_in_hand = withheld, None

    @cached_property
    def paths(self) -> dict[Member, str]:
        """Map each file to its path in the bundle."""
        return {file: path for path, file in self.bundle.attachments.items()}

    @in_main_process
    def carry(self, file: Member) -> None:
        """Count a file of the bundle as written, however often it is."""
        if file not in self._carried:
            self._carried.add(file)
            with file.open() as stream:
                text = takewhile(lambda chunk: 0 not in chunk, chunks(stream))
                self._look_for_secrets("attachments", self.paths[file], text)

    @in_main_process
    def leave_out(self, file: Member, reason: str) -> None:
        """Count a file of the bundle as skipped, unless another chat carries it."""
        self._left_out.setdefault(file, reason)

    def leaving(self, data: bytes) -> bytes:
        """Note a key or password in what was made of the memory that was given last."""
        if self._memory_in_hand is not None:
            self._look_for_secrets("memories", self._memory_in_hand, [data])
        return data

    def _look_for_secrets(self, kind: str, name: str, pieces: Iterable[bytes]) -> None:
        with suppress(LimitExceeded):  # It holds more of them than could be redacted.
            if not any(map(SECRETS.shows_match, pieces)):
                return
        self._note_secrets(kind, name)

    @in_main_process
    def _note_secrets(self, kind: str, name: str) -> None:
        self.with_secrets.setdefault(kind, {})[name] = None

    def wrote(self, kind: str, count: int = 1) -> None:
        self._counts[kind] += count

    def skip(self, kind: str, reason: str, count: int = 1) -> None:
        """The reason is a fixed phrase, and never quotes the user."""
        if count:
            self._counts[kind, reason] += count

    def account(self, summary: Summary) -> tuple[dict[str, int], list[SkipReason]]:
        """Count what was written by kind, and say why the rest was not."""
        if self._withheld is None:
            sum(1 for _ in self.memories())
        written = Counter({key: n for key, n in self._counts.items() if isinstance(key, str)})
        skipped = Counter({key: n for key, n in self._counts.items() if isinstance(key, tuple)})
        written["attachments"] = len(self._carried)
        skipped.update(
            ("attachments", why)
            for file, why in self._left_out.items()
            if file not in self._carried
        )
        for reason, count in (self._withheld or {}).items():
            skipped["memories", reason] += count
        with_files = {outline.id for outline in self.outlines.values()}
        index = self.bundle.items("conversations_index")
        elsewhere = sum(entry["id"] not in with_files for entry in index)
        skipped["conversations", "only their index entries are in the input"] = elsewhere
        totals = {
            "conversations": len(self.outlines) + elsewhere,
            "messages": summary.messages,
            "memories": summary.memories,
            "attachments": len(self.bundle.attachments),
            "relations": summary.relations,
            "embeddings": summary.embeddings,
        }
        for kind, total in totals.items():
            counted = written[kind] + sum(n for (of, _), n in skipped.items() if of == kind)
            skipped[kind, _NO_PLACE] += total - counted
        reasons = [SkipReason(*cause, count) for cause, count in skipped.items() if count]
        return dict.fromkeys(totals, 0) | written, reasons


def shown_title(conversation: Conversation) -> str:
    """Give its title, or else the user's first words, so that a sidebar tells the chats apart."""
    if conversation.title and not conversation.title.isspace():
        return conversation.title
    texts = (message.text.strip() for message in conversation.messages if message.role == "user")
    opening = next(filter(None, texts), "")
    return " ".join(opening[:60].split()) + "…" * (len(opening) > 60)


def picture_kind(head: bytes) -> str | None:
    """Tell a picture that browsers show by its first bytes, since exports mislabel files."""
    return found.lastgroup if (found := _PICTURE.match(head)) else None


def _beginning(item: tuple[str, Outline]) -> tuple[float, str]:
    path, outline = item
    return epoch_seconds(outline.head["temporal"]["created_at"]), path
