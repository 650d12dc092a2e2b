"""Checks content hashes and the integrity block."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from pam_core.documents.checksums import Forms, checksum_of_forms
from pam_core.documents.decoding import NUMBER_PRECISION, walk
from pam_core.reporting.findings import LISTED_PER_CODE
from pam_core.reporting.rules import Fault, Rule
from pam_core.spec.canonical import MAX_SAFE_INTEGER, NotCanonical, canonical_each
from pam_core.spec.integrity import content_hash
from pam_core.validation.facts import Ids
from pam_core.validation.malformed import MALFORMED
from pam_core.validation.rules import SKIPPED, sdk_form
from pam_core.validation.rules.hash_mistakes import checksum_mistake, content_hash_mistake

CONTENT_HASH = Rule(
    "content-hash",
    "error",
    spec="6",
    summary="A memory's content_hash does not match its content.",
    hint="Trim the content, lowercase it, normalise it to NFC, make each run of whitespace one "
    "space, and take the SHA-256 of its UTF-8.",
)
TOTAL = Rule(
    "integrity-total",
    "error",
    spec="15",
    summary="total_memories is not the number of memories.",
    hint="Set it to the length of the memories array.",
)
CHECKSUM = Rule(
    "integrity-checksum",
    "error",
    spec="15",
    summary="The checksum does not match the memories.",
    hint="Sort the memories by id, canonicalise the array by RFC 8785, and take its SHA-256.",
)

# Up to this size, decoded memories are kept so that a wrong checksum can be explained in full.
_DIAGNOSED_BYTES = 2 << 20
_ONLY_TEXT = frozenset({str})
_LAST = "Do this last: any change to a memory changes the checksum."
_NO_CHECKSUM = (
    "These memories have no checksum: RFC 8785 cannot encode half a surrogate pair, or an integer "
    "too large for a double. Remove it, and compute the checksum."
)


def check_content_hashes(memories: list[Any], start: int, ids: Ids) -> Iterator[Fault]:
    for index, memory in enumerate(memories, start):
        content, declared = memory["content"], memory["content_hash"]
        if not (content and declared):
            continue
        try:
            right = content_hash(content)
        except UnicodeEncodeError:
            right = None
        if right != declared:
            yield CONTENT_HASH.at(
                *("memories", index, "content_hash"),
                message=f"The hash of memory {ids.name(index)} does not match its content.",
                diagnose=partial(_content_hash_hint, content, declared, right),
            )


def checksum_last(fault: Fault) -> Fault:
    """Give no checksum in the hint, since mending the errors in the memories would outdate it."""
    if fault.code == CHECKSUM.code:
        fault.diagnose = None
        fault.hint = (
            "Correct this last, since correcting the other errors changes it. Then validate again "
            "to get its value, or let repair do it."
        )
    return fault


def _content_hash_hint(content: str, declared: str, right: str | None) -> str:
    if right is None:
        return "Half a surrogate pair has no UTF-8, and so no hash. Remove it, and hash again."
    if mistake := content_hash_mistake(content, declared):
        return f"It is wrong because {mistake}. {CONTENT_HASH.hint} That gives {right}."
    return f"If you edited the content, set content_hash to {right}, or let repair do it."


class Verdict(NamedTuple):
    faults: list[Fault]
    # Whether the declared checksum is right, or None if that could not be told.
    holds: bool | None


class IntegrityCheck:
    """Keeps the canonical form of each memory, since the checksum takes them in order of id."""

    def __init__(self, store: dict[str, Any], forms: Forms) -> None:
        self._block = store.get("integrity", MALFORMED)
        self._has_memories = store["memories"] is not MALFORMED
        self._forms = forms
        self._form_bytes = 0
        self._memories: list[Any] = []
        self._canonical = True
        self._sdk_difference: Fault | None = None
        self._imprecise: list[Fault] = []

    def add(self, written: list[Any], masked: list[Any], start: int) -> None:
        """Take the same memories twice: as they stand in the file, and with their faults masked."""
        if not self._block["checksum"]:
            return
        try:
            forms = canonical_each(written)
        except NotCanonical:
            self._canonical = False
        else:
            self._forms.extend(forms)
            self._form_bytes += sum(map(len, forms))
            self._memories += written
            if self._form_bytes > _DIAGNOSED_BYTES:
                self._memories.clear()
        self._sdk_difference = self._sdk_difference or sdk_form.first_difference(masked, start)
        self._check_integers(masked, start)

    def _check_integers(self, memories: list[Any], start: int) -> None:
        """Outside `metadata`, the schema allows no number so large."""
        for index, memory in enumerate(memories, start):
            metadata = memory.get("metadata")
            if not metadata or _ONLY_TEXT.issuperset(map(type, metadata.values())):
                continue
            for path, value in walk(metadata, ("memories", index, "metadata")):
                if isinstance(value, int) and abs(value) > MAX_SAFE_INTEGER:
                    known = self._sdk_difference
                    if known is None or int(known.path[1]) > index:
                        cure = "keep integers within 2^53 - 1"
                        self._sdk_difference = sdk_form.differs_at(*path, cure=cure)
                    if abs(value) > 2**53:
                        # The rest are only counted, so the last fault can stand for them.
                        is_listed = len(found := self._imprecise) < LISTED_PER_CODE
                        found.append(NUMBER_PRECISION.at(*path) if is_listed else found[-1])

    def verdict(self, ids: Ids) -> Verdict:
        faults, total, count = self._imprecise, self._block["total_memories"], len(ids.in_order)
        if total is not MALFORMED and self._has_memories and total != count:
            message = f"total_memories is wrong: the store holds {count}."
            hint = f"Set it to {count}, unless memories were lost on the way."
            faults.append(TOTAL.at("integrity", "total_memories", message=message, hint=hint))
        fault, holds = self._check_checksum(self._block["checksum"], ids)
        return Verdict([*faults, fault] if fault else faults, holds)

    def _check_checksum(self, declared: str, ids: Ids) -> tuple[Fault | None, bool | None]:
        path = ("integrity", "checksum")
        if not declared:
            return None, None
        if not ids.complete:
            message = "The checksum was not checked: it needs every memory to have an id."
            return SKIPPED.at(*path, message=message), None
        if not self._canonical:
            return CHECKSUM.at(*path, hint=_NO_CHECKSUM), False
        if (right := checksum_of_forms(self._forms, ids.in_order)) == declared:
            return self._sdk_difference, True
        return CHECKSUM.at(*path, diagnose=lambda: self._checksum_hint(ids, declared, right)), False

    def _checksum_hint(self, ids: Ids, declared: str, right: str) -> str:
        if mistake := checksum_mistake(ids.in_order, self._forms, self._memories, declared):
            return f"It is wrong because {mistake}. The right checksum is {right}. {_LAST}"
        return (
            f"If you edited the memories, set the checksum to {right}, or let repair do it. "
            f"{_LAST} To compute it: {CHECKSUM.hint[0].lower()}{CHECKSUM.hint[1:]}"
        )
