"""Checks a large store's integrity block on a second core, while the first runs the other rules.

The second core takes the memories for well-formed. If they prove not to be, its work is done again
here.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pam_core.documents.checksums import Forms, room_for_forms
from pam_core.documents.reading import Document
from pam_core.limits import MIB
from pam_core.processes import in_background
from pam_core.reporting.rules import Fault
from pam_core.runtime import Runtime
from pam_core.validation.facts import Ids
from pam_core.validation.rules.hashes import IntegrityCheck

# Below this a fork gains nothing. Above it, a second process costs too much memory.
SIZES_WORTH_A_FORK = range(2 * MIB, 256 * MIB)


class _Verdict(NamedTuple):
    faults: list[Fault]
    holds: bool | None


class IntegrityAhead(IntegrityCheck):
    def __init__(
        self,
        head: dict[str, Any],
        forms: Forms,
        document: Document,
        collect: Callable[[], _Verdict],
    ) -> None:
        super().__init__(head, forms)
        self._document = document
        self._collect = collect
        self._is_ahead = True

    def add(self, written: list[Any], masked: list[Any], start: int) -> Iterator[Fault]:
        if self._is_ahead and masked is not written:
            yield from self._catch_up(until=start)
        if not self._is_ahead:
            yield from super().add(written, masked, start)

    def check(self, ids: Ids) -> Iterator[Fault]:
        if self._is_ahead:
            faults, self.holds = self._collect()
            yield from faults
        else:
            yield from super().check(ids)

    def _catch_up(self, until: int) -> Iterator[Fault]:
        self._is_ahead = False
        for batch in self._document.batches("memories"):
            if batch.start >= until:
                return
            memories = batch.items[: until - batch.start]
            yield from super().add(memories, memories, batch.start)


@contextmanager
def integrity_check(
    head: dict[str, Any], document: Document, runtime: Runtime
) -> Iterator[IntegrityCheck]:
    with room_for_forms(document.size, runtime.scratch_dir) as forms:
        if document.size in SIZES_WORTH_A_FORK and "integrity" in head and runtime.processes() > 1:
            with in_background(lambda: _verdict(head, document, runtime)) as collect:
                yield IntegrityAhead(head, forms, document, collect)
        else:
            yield IntegrityCheck(head, forms)


def _verdict(head: dict[str, Any], document: Document, runtime: Runtime) -> _Verdict:
    with room_for_forms(document.size, runtime.scratch_dir) as forms:
        check, ids = IntegrityCheck(head, forms), Ids(head, "memories")
        faults: list[Fault] = []
        for batch in document.batches("memories"):
            list(ids.add(batch.items))  # Repeated ids are the first core's to report.
            faults += check.add(batch.items, batch.items, batch.start)
        faults += check.check(ids)
        return _Verdict([fault.diagnosed() for fault in faults], check.holds)
