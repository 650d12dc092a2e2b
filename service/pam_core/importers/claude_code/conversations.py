"""Links the records of one session into a conversation."""

from pam_core.importer_kit import Chat, Export, Turn
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_core.importer_kit.injected_text import is_prompt, task_of
from pam_core.importer_kit.records import reread
from pam_core.importer_kit.warnings import LINK_REPAIRED
from pam_core.importers.claude_code.messages import ToolResults, turns_of
from pam_core.importers.claude_code.sessions import BOOKKEEPING, RELINKED, Session, Sessions
from pam_core.model.conversation import to_json

# Every line repeats these, so a message keeps only those that differ from the session's first.
_SESSION_FIELDS = ("cwd", "gitBranch", "version", "userType", "entrypoint", "slug", "teamName")


def build_chat(
    session: Session, sessions: Sessions, results: ToolResults, export: Export
) -> Chat | None:
    """Give None if the session has no message of its own."""
    chat = Chat(id=session.id, title=sessions.title_of(session))
    if session.parent:
        chat.tags, chat.raw["parent_session_id"] = ["subagent"], session.parent
    replies, copied = _Replies(export), 0
    # A record without messages passes a corrected link on to its children.
    relinked: set[str | None] = set()
    for record in sessions.records_of(session):
        uuid, time = record.pop("uuid"), take.time(record, "timestamp")
        if sessions.owners[uuid] is not session:
            chat.add(id=uuid, parent=None)
            copied += 1
            continue
        is_relinked = RELINKED in record
        parent = _take_parent(record, chat, session, sessions, export)
        is_relinked |= parent in relinked
        reply_id = peek.text(peek.object(record, "message"), "id")
        turns = turns_of(record, bool(session.parent), results, export)
        if not turns:
            export.skip("log entries", BOOKKEEPING)
        parent, turns = replies.place(uuid, parent, reply_id, turns)
        if turns:
            for key in _SESSION_FIELDS:
                if key in record and chat.raw.setdefault(key, record[key]) == record[key]:
                    del record[key]
            main = next((turn for turn in turns if turn.role != "system"), turns[0])
            main.raw = pruned(record) | (main.raw or {})
            turns = reread(turns) if is_relinked else turns
        elif is_relinked:
            relinked.add(uuid)
        chat.add(*turns, id=uuid, parent=parent, time=time)
    export.skip("messages", "it was copied from another session of the upload", copied)
    if not chat.turns():
        export.skip("conversations", "it has no message of its own")
        return None
    chat.raw = pruned(chat.raw)
    if session.parent:
        chat.title = chat.title or task_of(chat)
    return chat


def _take_parent(
    record: Fields, chat: Chat, session: Session, sessions: Sessions, export: Export
) -> str | None:
    previous = next(reversed(chat.nodes), None)
    if "parentUuid" not in record:
        return previous
    parent = take.id(record, "parentUuid")
    if parent is None and peek.text(record, "subtype") == "compact_boundary":
        parent = take.id(record, "logicalParentUuid")
        # It may name a message that is only written after the boundary.
        if parent not in chat.nodes and sessions.owners.get(parent or "") in (None, session):
            return previous
    if parent is None or (owner := sessions.owners.get(parent)) is session:
        return parent
    if owner:
        chat.raw.setdefault("continues", {"session_id": owner.id, "message_id": parent})
        return None
    record["original_parent_id"] = parent
    if previous:
        export.warn(LINK_REPAIRED, "A message's parent is missing, so it follows the line before.")
    return previous


class _Replies:
    """A reply is logged a block at a time, and the result of each call hangs on that call.

    Parallel calls would so look like abandoned branches. A reply and its results become one chain.
    """

    def __init__(self, export: Export) -> None:
        self._export = export
        self._reply_id = ""
        self._chain: list[str] = []
        self._chains: dict[str | None, list[str]] = {}
        self._said: set[object] = set()
        self._last: Turn | None = None

    def place(
        self, uuid: str, parent: str | None, reply_id: str, turns: list[Turn]
    ) -> tuple[str | None, list[Turn]]:
        """The record's parent, and those of its turns that the reply does not have yet."""
        chain = self._chains.get(parent)
        parent = chain[-1] if chain else parent
        if reply_id and reply_id == self._reply_id:
            parent = self._chain[-1]
        elif reply_id or chain is not self._chain or is_prompt(turns):
            self._reply_id, self._chain, self._said, self._last = reply_id, [], set(), None
        if self._reply_id:
            self._chain.append(uuid)
            self._chains[uuid] = self._chain
        return parent, list(filter(self._is_new, turns)) if reply_id else turns

    def _is_new(self, turn: Turn) -> bool:
        """While a reply streams, a block can be logged again, as it was or grown."""
        said, last = (
            (turn.thought, turn.text, to_json(turn.tool_calls), str(turn.files)),
            self._last,
        )
        is_known = said in self._said
        self._said.add(said)
        if not is_known:
            is_alike = last and last.text and (last.role, last.thought) == (turn.role, turn.thought)
            if not (last and is_alike and turn.text.startswith(last.text)):
                self._last = turn
                return True
            last.text = turn.text
        self._export.skip("messages", "the same message was already written")
        return False
