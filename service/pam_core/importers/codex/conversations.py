"""Reads the rollouts of one thread into a conversation.

Items have no ids, so each is named after its content and the item before it. Two copies of a
rollout then give the same messages, and a rollout that has grown keeps its ids.
"""

import re
from bisect import bisect_left
from collections import Counter
from datetime import datetime

from pam_core.importer_kit import Chat, Export, Turn
from pam_core.importer_kit.content import by_model
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_core.importer_kit.injected_text import split_wrapped, task_of
from pam_core.importer_kit.json_records import json_lines
from pam_core.importer_kit.lenient_json import embedded_json
from pam_core.importer_kit.records import Node
from pam_core.importer_kit.warnings import PART_MISSING
from pam_core.importers.codex.items import digest_of, item_in, turns_of
from pam_core.importers.codex.threads import Copies, Rollout, Thread, Threads
from pam_core.spec.ids import derived_id

_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_CONTEXT_TAG = re.compile(
    "environment_context|user_instructions|skill|turn_aborted|user_shell_command|user_action"
    "|subagent_notification|recommended_plugins|goal_context|codex_internal_context|hook_prompt"
)
_CONTEXT = re.compile(
    rf"\s*+(<({_CONTEXT_TAG.pattern})>\n|# AGENTS\.md instructions"
    "|Another language model started to solve|Warning: apply_patch was requested via)"
)
_OTHER = "None of the above"
_COPIED = "it was copied from another thread of the upload"
_REPEATED = "the same message was already written"


def read_thread(thread: Thread, threads: Threads, export: Export) -> Chat | None:
    """Give None if all that the thread holds is in another."""
    reader = _Reader(thread, threads, export)
    for rollout in thread.rollouts:
        reader.read(rollout)
    export.at(thread.rollouts[0].member)
    chat = reader.chat
    if copied := reader.copies.finish(chat):
        export.skip("messages", _COPIED, copied)
        if not chat.turns():
            export.skip("conversations", "it has no message of its own")
            return None
    chat.title = threads.titles.get(thread.id) or chat.title
    chat.archived = any("archived_sessions" in r.member.path for r in thread.rollouts)
    if thread.is_subagent:
        chat.tags, chat.title = ["subagent"], chat.title or task_of(chat)
    return chat


def _begins_a_turn(item: Fields) -> bool:
    """An undo counts these items. Ids rest on where it leads, so this rule must not change."""
    if peek.text(item, "type") != "message" or peek.text(item, "role").lower() != "user":
        return False
    blocks = peek.objects(item, "content")
    texts = [peek.text(block, "text") for block in blocks] or [peek.text(item, "content")]
    pieces = (piece for text in texts for piece in split_wrapped(text, _CONTEXT_TAG.fullmatch))
    has_words = any(not (piece.tag or _CONTEXT.match(piece.text)) for piece in pieces)
    return has_words or any("image" in peek.text(block, "type") for block in blocks)


class _Reader:
    def __init__(self, thread: Thread, threads: Threads, export: Export) -> None:
        self.chat = Chat(id=thread.id)
        self.copies = Copies(thread, threads)
        self._thread, self._threads, self._export = thread, threads, export
        self._size = 0
        self._model = ""
        self._last: str | None = None
        # For each prompt, the item before it: where undoing that turn leads back to.
        self._before_prompts: list[str | None] = []
        self._seen: Counter[tuple[str | None, str]] = Counter()
        # The labels that each unanswered call offered to the person.
        self._labels: dict[str, set[str]] = {}
        self._ordinals: dict[str, list[tuple[int, str]]] = {}

    def read(self, rollout: Rollout) -> None:
        export = self._export
        export.at(rollout.member)
        self._last, self._before_prompts = self._base_of(rollout), []
        self._seen.clear()
        own_from = take.count(dict(rollout.header), "subagent_history_start_ordinal") or 0
        ordinals = self._ordinals.setdefault(rollout.id, [])
        lines = export.records(rollout.member, kind="messages", cut=json_lines)
        for position, line in enumerate(lines):
            with export.guard("messages"):
                ordinal = take.count(line, "ordinal") or position
                if item := item_in(line):
                    key = self._add(item, take.time(line, "timestamp"), ordinal < own_from)
                    ordinals.append((ordinal, key))
                elif (peek.object(line, "payload") or line).keys() >= {"role", "content"}:
                    export.skip_unreadable(
                        "messages", "A message stands in a line of no known type."
                    )
                elif not self._note(line):
                    export.skip("log entries", "it is bookkeeping, or repeats a message")
        ordinals.sort()

    def _base_of(self, rollout: Rollout) -> str | None:
        """The item that it continues, if that is in an earlier rollout of the same thread."""
        base = dict(peek.object(rollout.header, "history_base"))
        base_id = peek.text(base, "thread_id")
        if base and (base_id not in self._threads.sent or base_id == rollout.id):
            hint = "Send the whole sessions folder, with archived_sessions."
            self._export.warn(PART_MISSING, "The thread continues a log that was not sent.", hint)
        ordinals = self._ordinals.get(base_id, [])
        count = bisect_left(ordinals, (take.count(base, "end_ordinal_exclusive") or 0, ""))
        return ordinals[count - 1][1] if count else None

    def _note(self, line: Fields) -> bool:
        """Read a line that is no message, and tell whether it was of use."""
        payload = peek.object(line, "payload") if "type" in line else line
        kind = peek.text(payload, "type") or peek.text(line, "type")
        if kind in ("session_meta", "") and peek.text(payload, "id"):
            return self._note_header(payload)
        if kind == "turn_context":
            self._model = peek.text(payload, "model") or self._model
        elif kind == "thread_name_updated":
            if payload.get("thread_id", self.chat.id) == self.chat.id:
                self.chat.title = peek.text(payload, "thread_name")
            return True
        elif kind == "thread_rolled_back":
            for _ in range(min(take.count(payload, "num_turns") or 0, len(self._before_prompts))):
                self._last = self._before_prompts.pop()
            return True
        return False

    def _note_header(self, header: Fields) -> bool:
        chat = self.chat
        if take.id(header, "id") != chat.id or chat.created or chat.raw:
            return False
        chat.created = take.time(header, "timestamp")
        chat.account = take.id(header, "creator_user_id")
        chat.system_instruction = (
            take.text(peek.object(header, "base_instructions"), "text")
            or take.text(header, "base_instructions")
            or take.text(header, "instructions")
        )
        header.pop("dynamic_tools", None)
        if url := peek.text(git := peek.object(header, "git"), "repository_url"):
            git["repository_url"] = _LOGIN.sub("", url).partition("?")[0]
        chat.raw = pruned(header)
        return True

    def _add(self, item: Fields, time: datetime | None, is_inherited: bool) -> str:
        digest, size = digest_of(item)
        parent = self._last
        # After an undo, the same prompt can follow the same item once more.
        self._seen[parent, digest] += 1
        key = derived_id(parent or self.chat.id, digest, self._seen[parent, digest])
        item_id = take.id(item, "id")
        if _begins_a_turn(item):
            self._before_prompts.append(parent)
        turns = turns_of(item, self._export)
        turns += self._typed_answers(turns)
        self._last = key
        if key in self.chat.nodes:
            self._export.skip("messages", _REPEATED)
            return key
        by_model(turns, self._model)
        if not turns:
            self._export.skip("log entries", "it holds no readable text")
        elif self.copies.includes(key, digest, time, turns, is_inherited):
            turns = []
        elif self._thread.is_subagent:
            for turn in turns if turns[0].role != "tool" else ():  # A model wrote its prompts.
                turn.role = "system" if turn.role == "user" else turn.role
        self._size += size
        self._export.limits.require_record_size(self._size)
        self.chat.nodes[key] = Node(key, item_id, parent, time, tuple(turns))
        self._keep_plan_once(key, parent)
        return key

    def _typed_answers(self, turns: list[Turn]) -> list[Turn]:
        """Give what the person typed in answer to questions. The labels to pick are the model's."""
        for call in turns[0].tool_calls or () if turns else ():
            if call.name == "request_user_input" and isinstance(call.input, dict):
                questions = peek.objects(call.input, "questions")
                options = (each for asked in questions for each in peek.objects(asked, "options"))
                self._labels[call.id or ""] = {peek.text(option, "label") for option in options}
        if not (self._labels and turns and turns[0].role == "tool"):
            return []
        if (labels := self._labels.pop(peek.text(turns[0].raw or {}, "call_id"), None)) is None:
            return []
        given = peek.object({"output": embedded_json(turns[0].text)}, "output", "answers")
        answers = [text for key in given for text in take.texts(peek.object(given, key), "answers")]
        typed = (a.removeprefix("user_note:") for a in answers if a not in labels and a != _OTHER)
        words = "\n\n".join(filter(None, map(str.strip, typed)))
        return [Turn("user", words)] if words else []

    def _keep_plan_once(self, key: str, parent: str | None) -> None:
        """A plan is an event, and some versions repeat it in the reply next to it."""
        pair = [self.chat.nodes[each] for each in (key, parent) if each]
        for plan, reply in zip(pair, reversed(pair), strict=True):
            is_plan = plan.turns and plan.turns[0].raw == {"type": "Plan"}
            if is_plan and plan is not reply:
                text = plan.turns[0].text.strip()
                if any(turn.role == "assistant" and text in turn.text for turn in reply.turns):
                    plan.turns = ()
                    self._export.skip("messages", _REPEATED)
