"""A fork or subagent begins with its parent's items, or some of them, under new times."""

from datetime import datetime, timedelta

from pam_core.importer_kit import Chat, Turn
from pam_core.importer_kit.injected_text import is_prompt
from pam_core.importer_kit.timestamps import parse_time
from pam_core.importers.codex.threads import Thread, Threads

# A log's lines are dated when they are written, which can be a little after they happened.
_CLOCK_SLACK = timedelta(seconds=5)


class Copies:
    """Those items of one thread that another thread of the upload has brought already."""

    def __init__(self, thread: Thread, threads: Threads) -> None:
        header = thread.header
        is_fork = bool(header.get("forked_from_id") or thread.rollouts[0].copied_from)
        # Unless the header tells where they end or lie, copies are known by their content, up to
        # the first item that is the thread's own.
        self._may_follow = is_fork and not (
            header.get("history_base") or header.get("subagent_history_start_ordinal")
        )
        self._thread = thread
        self._histories = threads.histories
        self._has_parent = thread.parent_id in threads
        self._items: list[tuple[str, datetime | None]] = []
        self._own_items: list[tuple[str, datetime | None]] = []
        # How far into the parent's history the copies have come.
        self._position = 0
        self._count = 0
        self._last: tuple[str, list[Turn]] | None = None

    def includes(
        self, key: str, digest: str, time: datetime | None, turns: list[Turn], is_inherited: bool
    ) -> bool:
        """To be asked of each item in turn. `is_inherited` is what the header says of it."""
        self._items.append((digest, time))
        history = self._histories.get(self._thread.parent_id)
        is_known = history is not None and digest in history
        is_context = all(turn.role == "system" for turn in turns)
        if (is_inherited and (self._has_parent or is_known)) or (
            self._may_follow and is_known and (is_context or self._comes_next(digest))
        ):
            self._count += 1
            self._last = key, turns
            return True
        self._own_items.append((digest, time))
        if not (is_inherited or is_context):
            self._may_follow = False
        return False

    def _comes_next(self, digest: str) -> bool:
        """Copies keep their order, and are older than the fork. The same words again are not."""
        found = self._histories[self._thread.parent_id].find(digest, self._position)
        if found is None:
            return False
        self._position, time = found[0] + 1, found[1]
        forked = parse_time(self._thread.header.get("timestamp"))
        return not (self._has_parent and time and forked and time > forked + _CLOCK_SLACK)

    def finish(self, chat: Chat) -> int:
        """Gives the number of items that stay out of the conversation."""
        thread = self._thread
        # The first fork of a thread that was not sent stands in for it.
        if not self._has_parent and thread.parent_id in self._histories:
            self._histories[thread.parent_id].extend(self._own_items)
        if thread.id in self._histories:
            self._histories[thread.id].extend(self._items)
        if self._last and not thread.is_subagent:
            key, turns = self._last
            replies = (node.turns for node in chat.nodes.values() if node.parent == key)
            is_answered = any(not reply or reply[0].role == "assistant" for reply in replies)
            # A prompt that the fork answers anew was typed there again.
            if is_answered and is_prompt(turns):
                chat.nodes[key].turns = tuple(turns)
                return self._count - 1
        return self._count
