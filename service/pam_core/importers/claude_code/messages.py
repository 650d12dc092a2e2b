"""Reads one record of a session. Much that is logged as the user's was never typed."""

import re
from collections.abc import Iterator

from pam_core.importer_kit import Export, File, Sample, Turn
from pam_core.importer_kit.content import attach, by_model, file_at, take_base64, tool_call
from pam_core.importer_kit.fields import Fields, peek, take
from pam_core.importer_kit.injected_text import (
    notice,
    prompt_turns,
    split_wrapped,
    words_in_refusal,
)
from pam_core.importer_kit.records import reread
from pam_core.importer_kit.warnings import TEXT_TRUNCATED
from pam_core.sources import Member
from pam_schemas.documents import Role

_SAVED_AS = re.compile(r"([^/\\\s]{1,100})[/\\]tool-results[/\\]([\w.-]{0,200}\w)")
# The path comes before the preview.
_LONGEST_LEAD = 1000
# Where `answers_typed` waits in a record, once the structured result has been dropped.
TYPED_ANSWERS = "typedAnswers"
_IS_TYPED = {"typed": True, "queued": True, "system": False}
_MOST_OPTIONS = 20


class ToolResults:
    """Holds long tool output, of which the log has a preview and `tool-results/` the whole."""

    def __init__(self, members: list[Member], export: Export) -> None:
        self._export = export
        self._members = members
        self._by_name = {member.name: member for member in members}
        self._by_session = {
            (member.folder.removesuffix("/tool-results").rpartition("/")[2], member.name): member
            for member in members
        }

    def complete(self, result: Turn) -> None:
        """Put the whole output in place of a preview. The path is only ever compared."""
        if not result.text.lstrip().startswith("<persisted-output>"):
            return
        path = _SAVED_AS.search(result.text[:_LONGEST_LEAD])
        member = path and (self._by_session.get((path[1], path[2])) or self._by_name.get(path[2]))
        if not member:
            hint = "Send the session's folder too, which has the whole output in tool-results."
            self._export.warn(
                TEXT_TRUNCATED, "The log has only a preview of a tool's output.", hint
            )
            return
        self._export.mark(member)
        if Sample(member).glance:
            place = self._export.place
            result.text = self._export.read_text(member)
            self._export.place = place
        else:
            result.files = [*(result.files or ()), File(name=member.name, member=member)]

    def unread(self) -> Iterator[File]:
        return (self._export.unnamed(m) for m in self._members if m not in self._export.marked)


def turns_of(record: Fields, of_subagent: bool, results: ToolResults, export: Export) -> list[Turn]:
    kind, message = take.text(record, "type"), peek.object(record, "message")
    if kind == "attachment":
        # Its other fields hold hooks' commands, settings and the account's details.
        attachment = take.object(record, "attachment")
        record["attachment"] = {"type": peek.text(attachment, "type")}
        if peek.text(attachment, "type") != "queued_command":
            return notice(take.prose(attachment) or peek.text(attachment, "snippet"))
        is_injected = of_subagent or attachment.get("commandMode", "prompt") != "prompt"
        return _Blocks(attachment, results, export).prompt(attachment, "prompt", is_injected)
    blocks = _Blocks(record, results, export)
    if not message:
        text = take.text(record, "message") or take.text(record, "content")
        if kind not in ("user", "assistant"):
            return notice(text)
        message = {"content": text} if text.strip() else {}
    if "assistant" not in (kind, take.text(message, "role")):
        turns = blocks.prompt(message, "content", of_subagent or kind == "system")
        answers = take.text(record, TYPED_ANSWERS)
        return [*turns, Turn("user", answers)] if answers else turns
    take.text(message, "type")
    model = take.text(message, "model")
    is_notice = model == "<synthetic>" or record.get("isApiErrorMessage") is True
    return by_model(blocks.turns(message, "content", "system" if is_notice else "assistant"), model)


def answers_typed(result: Fields) -> str:
    """Give what the person typed in answer to questions. The labels to pick are the model's."""
    typed = []
    for question in peek.objects(result, "questions"):
        asked = peek.text(question, "question")
        answer = f", {peek.text(peek.object(result, 'answers'), asked)}, "
        for option in peek.objects(question, "options")[:_MOST_OPTIONS]:
            answer = answer.replace(f", {peek.text(option, 'label')}, ", ", ", 1)
        typed += [answer[2:-2], peek.text(peek.object(result, "annotations", asked), "notes")]
    return "\n\n".join(dict.fromkeys(filter(str.strip, typed)))


class _Blocks:
    def __init__(self, record: Fields, results: ToolResults, export: Export) -> None:
        self._record = record
        self._results = results
        self._export = export
        self._origin = peek.text(peek.object(record, "origin"), "kind")
        self._is_typed = _IS_TYPED.get(
            peek.text(record, "promptSource"), self._origin == "human" or None
        )
        if peek.text(record, "planContent"):  # The model wrote the plan that opens the session.
            self._is_typed = False

    def prompt(self, holder: Fields, key: str, is_injected: bool) -> list[Turn]:
        """A subagent's prompts count as injected, since a model wrote them."""
        if is_injected or True in map(self._record.get, ("isMeta", "isCompactSummary")):
            return self.turns(holder, key, "system")
        if self._origin not in ("", "human"):
            return reread(self.turns(holder, key, "system"))
        return self.turns(holder, key, "user")

    def turns(self, holder: Fields, key: str, role: Role) -> list[Turn]:
        """The content is a string or blocks. Pictures go with the words that they came with."""
        if key not in holder:  # An empty message keeps the record, for the check of formats.
            return [Turn(role)]
        texts = [take.text(holder, key), *take.texts(holder, key)]
        turns = [turn for text in texts for turn in self._text_turns(text, role)]
        files = []
        for block in filter(None, [peek.object(holder, key), *peek.objects(holder, key)]):
            kind = take.text(block, "type")
            if kind in ("image", "document"):
                files.append(_take_file(block))
            else:
                turns += self._block_turns(kind, block, role)
        if files:
            attach(files, turns, "system" if role == "user" and self._is_typed is False else role)
        return turns

    def _text_turns(self, text: str, role: Role) -> list[Turn]:
        if not text.strip():
            return []
        return prompt_turns(text, self._is_typed) if role == "user" else [Turn(role, text)]

    def _block_turns(self, kind: str, block: Fields, role: Role) -> Iterator[Turn]:
        if kind == "text" and "text" in block:
            yield from self._text_turns(take.text(block, "text"), role)
        elif kind in ("thinking", "redacted_thinking"):
            for encrypted in ("signature", "data"):
                block.pop(encrypted, None)
            if text := take.text(block, "thinking"):
                yield Turn("assistant", text, thought=True)
        elif kind.endswith("tool_use"):
            call = tool_call(
                take.text(block, "name"), take.id(block, "id"), block.pop("input", None)
            )
            yield Turn("assistant", tool_calls=[call])
        elif kind.endswith("tool_result"):
            yield from self._result_turns(block)
        elif kind == "tool_reference":
            yield Turn(role, take.text(block, "tool_name"))
        elif kind != "fallback":  # which only says that another model took over
            if text := take.unknown(block, kind, self._export):
                yield Turn(role, text)
            block["type"] = kind

    def _result_turns(self, block: Fields) -> Iterator[Turn]:
        parts = self.turns(block, "content", "tool")
        pieces = split_wrapped("\n".join(part.text for part in parts), "system-reminder".__eq__)
        result = Turn("tool", "".join(piece.text for piece in pieces if not piece.tag))
        result.files = [file for part in parts for file in part.files or ()]
        self._results.complete(result)
        yield result
        yield from (Turn("system", piece.text) for piece in pieces if piece.tag)
        if block.get("is_error") is True and (words := words_in_refusal(result.text)):
            yield Turn("user", words)


def _take_file(block: Fields) -> File:
    source = take.object(block, "source")
    file = file_at(peek.text(source, "url")) or File()
    if peek.text(source, "type") in ("text", "content"):
        file.data = (peek.text(source, "data") or take.prose(source)).encode()
    else:
        file.data = file.data or take_base64(source, "data")
    file.name, file.mime_type = take.text(block, "title"), peek.text(source, "media_type")
    return file
