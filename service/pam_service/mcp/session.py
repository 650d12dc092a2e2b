"""Reads the inputs and builds the index in a thread, so that the server can answer at once."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from pam_core.browsing.search import Search
from pam_core.bundles.bundle import Bundle
from pam_core.dispatch.running import open_task
from pam_core.documents.spooled import SpooledList
from pam_core.editing.edits import apply_edits
from pam_core.editing.life import is_current
from pam_core.errors import InvalidOption, PamError
from pam_core.inference.answers import Proposal
from pam_core.inference.user_words import message_of_now
from pam_core.inference.verifier import judge
from pam_core.report_formats.outcome import format_remarks
from pam_core.runtime import Runtime
from pam_schemas.edits import Edit
from pam_schemas.extraction import REJECTIONS
from pam_schemas.options import InputOptions
from pam_service.mcp import answers
from pam_service.mcp.history import History, listed
from pam_service.mcp.remembered import READING, Remembered, apply_removals
from pam_service.mcp.saved_file import SavedFile


class Session:
    def __init__(
        self, sources: Sequence[Path], options: InputOptions, runtime: Runtime, saved: Path | None
    ) -> None:
        self.saved = saved and SavedFile(saved, sources, runtime)
        self.opened: Future[History] = Future()
        self.indexed: Future[Search] = Future()
        # The tools take turns. Only the building of the index, which changes nothing, goes on.
        self.turn = threading.Lock()
        self._sources, self._options, self._runtime = sources, options, runtime
        self._resources = ExitStack()
        self.remembered: Remembered | None = None

    def load(self, tell: Callable[[str], None]) -> None:
        """`tell` is given what the person who started the server should read."""
        try:
            reading = replace(READING, reads="merged-bundle")
            opening = open_task(reading, self._sources, self._options, self._runtime)
            task = self._resources.enter_context(opening)
            if self.saved:
                apply_removals(self.saved, task.bundle, self._options.redact_words)
            _slim(task.bundle)
            history, conversion = History(task.bundle), task.conversion
            tell(format_remarks(conversion) if conversion else "")
            if self.saved:
                self.remembered = Remembered(
                    self.saved, history, self._options, self._runtime, conversion is not None
                )
                self.remembered.refresh()
                tell(self.notice or "")
            self.opened.set_result(history)
            self.indexed.set_result(Search(history.listing, memories=()))
        except Exception as error:
            tell(f"Error: {error}" if isinstance(error, PamError | OSError) else "")
            for future in (future for future in (self.opened, self.indexed) if not future.done()):
                future.set_exception(error)

    @property
    def notice(self) -> str | None:
        return self.remembered.notice if self.remembered else None

    @contextmanager
    def history(self) -> Iterator[History]:
        history = self.opened.result()
        with self.turn:
            if self.remembered:
                self.remembered.refresh()
            yield history

    def remember(
        self, history: History, proposal: Proposal, said_now: bool = False
    ) -> answers.Remembered:
        assert self.remembered is not None
        messages = [message_of_now(proposal.quote)] if said_now else history.user_messages
        with self.remembered.changing() as task:
            judged = judge(task.bundle, task.redactor, [proposal], messages)
            if (reason := judged.rejections[0]) and reason != "duplicate":
                detail = f"{REJECTIONS[reason]} {self.notice or ''}"
                raise InvalidOption(f"Not saved ({reason}). {detail}")
            memory = next(m for m in task.bundle.memories() if m["id"] == judged.memories[0])
            if not is_current(memory):
                raise InvalidOption(
                    "Not saved (older). That memory is retired, and this is no newer."
                )
        return {"memory": listed(memory), "is_new": bool(judged.added), "retired": judged.retired}

    def forget(self, own: str) -> answers.Forgotten:
        assert self.remembered is not None
        with self.remembered.changing() as task:
            try:
                edited = apply_edits(task.bundle, [Edit(id=own, status="retracted")], by="model")
            except InvalidOption as error:
                raise InvalidOption(f"Nothing was forgotten: this {error.__context__}.") from None
        return {"id": edited.ids[0]}


def _slim(bundle: Bundle) -> None:
    """Free what only editing or saving the bundle would need, as it grows with each chat."""
    if bundle.origin:
        bundle.origin.release_store_facts()
    elif index := bundle.store.get("conversations_index"):
        bundle.store["conversations_index"] = SpooledList.of(index, bundle.source.scratch)
