"""Checks a large store's integrity block on a second core, while the first runs the other rules.

The second core assumes that the memories are well-formed. If one is not, the first does it all.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

from pam_core.documents.checksums import Forms, room_for_forms
from pam_core.documents.reading import Document
from pam_core.limits import MIB
from pam_core.processes import in_background
from pam_core.runtime import Runtime
from pam_core.validation.facts import Ids
from pam_core.validation.rules.hashes import IntegrityCheck, Verdict

# Below this a fork gains nothing. Above it, a second process costs too much memory.
SIZES_WORTH_A_FORK = range(2 * MIB, 256 * MIB)


class _IntegrityAhead(IntegrityCheck):
    def __init__(
        self, head: dict[str, Any], forms: Forms, document: Document, wait: Callable[[], Verdict]
    ) -> None:
        super().__init__(head, forms)
        self._document, self._wait = document, wait
        self._is_ahead = True

    def add(self, written: list[Any], masked: list[Any], start: int) -> None:
        if self._is_ahead and masked is not written:
            self._is_ahead = False
            for batch in takewhile(lambda b: b.start < start, self._document.batches("memories")):
                earlier = batch.items[: start - batch.start]
                super().add(earlier, earlier, batch.start)
        if not self._is_ahead:
            super().add(written, masked, start)

    def verdict(self, ids: Ids) -> Verdict:
        return self._wait() if self._is_ahead else super().verdict(ids)


@contextmanager
def integrity_check(
    head: dict[str, Any], document: Document, runtime: Runtime
) -> Iterator[IntegrityCheck]:
    with room_for_forms(document.size, runtime.scratch_dir) as forms:
        if document.size in SIZES_WORTH_A_FORK and "integrity" in head and runtime.processes() > 1:
            with in_background(lambda: _verdict(head, document, runtime)) as wait:
                yield _IntegrityAhead(head, forms, document, wait)
        else:
            yield IntegrityCheck(head, forms)


def _verdict(head: dict[str, Any], document: Document, runtime: Runtime) -> Verdict:
    with room_for_forms(document.size, runtime.scratch_dir) as forms:
        check, ids = IntegrityCheck(head, forms), Ids(head, "memories")
        for batch in document.batches("memories"):
            list(ids.add(batch.items))  # Repeated ids are the first core's to report.
            check.add(batch.items, batch.items, batch.start)
        faults, holds = check.verdict(ids)
        return Verdict([fault.diagnosed() for fault in faults], holds)
