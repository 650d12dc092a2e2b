"""Splits a message, which can hold reasoning, tool use, uploads and the answer, into turns."""

import re
from collections import defaultdict, deque

from pam_core.importer_kit import File, Turn
from pam_core.importer_kit.content import by_model
from pam_core.importer_kit.fields import Fields, leftovers, peek, take
from pam_schemas.documents import Citation, ContentPart, Role

_INLINE = re.compile(
    r'<(antThinking|antArtifact)\b((?:[^<>"]|"[^"\n]{0,1000}"){0,1000})>(.*?)(?:</\1>|\Z)',
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r'\b(\w{1,40})="([^"]*)"')
# What stands for a tool call or an artifact in the flat copy of a reply.
_NOTICE = re.compile(
    r"```\s*(?:This block is not supported on your current device"
    r"|Viewing artifacts created via the Analysis Tool[^`]{0,60}supported on mobile)[^`]{0,20}```"
)
_PLAIN_FIELDS = frozenset({"type", "updated_at", "start_timestamp", "stop_timestamp"})
_LANGUAGES = {
    "text/html": "html",
    "image/svg+xml": "svg",
    "application/vnd.ant.react": "jsx",
    "application/vnd.ant.mermaid": "mermaid",
}
_PROSE_TYPES = ("text/markdown", "text/plain", "md", "txt")


def document(text: str, description: Fields) -> ContentPart:
    """An artifact or a created file, described by a `type` and a `language`, or by a `path`."""
    _, dot, suffix = peek.text(description, "path").rpartition("/")[2].rpartition(".")
    kind = peek.text(description, "type") or (suffix if dot else "")
    if kind in _PROSE_TYPES:
        return ContentPart("text", text)
    language = peek.text(description, "language") or _LANGUAGES.get(kind) or (dot and suffix)
    return ContentPart("code", text, language or None)


def plain_turn(message: Fields, model: str | None) -> Turn | None:
    """Take the short way for a message that holds one text and nothing that bears on it.

    In doubt it gives None. It leaves the message untouched.
    """
    raw, blocks = leftovers(message), message.get("content")
    sender, text, _ = raw.pop("sender", None), raw.pop("text", ""), raw.pop("content", None)
    if sender not in ("human", "assistant") or not _PLAIN_FIELDS.issuperset(raw):
        return None
    if blocks is not None and blocks != []:
        if type(blocks) is not list or list(map(type, blocks)) != [dict] or type(text) is not str:
            return None
        block = leftovers(blocks[0])
        text = block.pop("text", None)
        if block.get("type") != "text" or not _PLAIN_FIELDS.issuperset(block):
            return None
        if len(block) > 1:
            raw["blocks"] = [block]
    if type(text) is not str or not text or text.isspace():
        return None
    if sender == "human":
        return Turn("user", text, raw=raw)
    # Looking for one character is many times faster than looking for several.
    if ("<" in text and "<ant" in text) or ("`" in text and _NOTICE.search(text)):
        return None
    return Turn("assistant", text, model=model, raw=raw)


class Turns:
    """What the sender says forms one turn until something else comes between."""

    def __init__(self, role: Role) -> None:
        self.role = role
        self._turns: list[Turn] = []
        self._parts: list[ContentPart] = []
        self._citations: list[Citation] = []
        self._details: list[Fields] = []
        # Every text so far, with its inline tags, for telling whether a flat copy adds anything.
        self._texts: list[str] = []
        self.has_spoken = False

    def add(self, turn: Turn) -> None:
        self._close()
        self._turns.append(turn)
        if turn.thought or turn.role == "system":
            self._texts.append(turn.text)

    def say(self, text: str, citations: list[Citation] | None = None) -> None:
        if text:
            self._texts.append(text)
            self.has_spoken = True
        self._citations += citations or ()
        position = 0
        # Looking for one character is many times faster than looking for several.
        has_tags = self.role == "assistant" and "<" in text and "<ant" in text
        for tag in _INLINE.finditer(text) if has_tags else ():
            self._append(ContentPart("text", text[position : tag.start()].strip()))
            position = tag.end()
            if tag[1] == "antThinking":
                self._close()
                self._turns.append(Turn("assistant", tag[3].strip(), thought=True))
            else:
                attributes = dict(_ATTRIBUTE.findall(tag[2]))
                self._append(document(tag[3].strip("\n"), attributes))
                self.note({"artifact": attributes})
        self._append(ContentPart("text", text[position:].strip() if position else text))

    def say_rest_of(self, flat_copy: str) -> None:
        """A message repeats its blocks as one string. Keep whatever only that string has."""
        has_notices = self.role == "assistant" and "`" in flat_copy and "```" in flat_copy
        rest = _NOTICE.sub("", flat_copy) if has_notices else flat_copy
        position = 0
        for text in map(str.strip, self._texts):
            while rest[position : position + 1].isspace():
                position += 1
            if rest.startswith(text, position):
                position += len(text)
        rest = rest[position:].strip() if self._texts else rest
        if rest.strip() and not (self.has_spoken and rest in "".join(self._texts)):
            self.say(rest)

    def note(self, block: Fields) -> None:
        """Keep the fields of a block that has no turn of its own."""
        if (rest := leftovers(block)) and rest != {"type": "text"}:
            self._details.append(rest)

    def finish(self, files: list[File], raw: Fields, model: str | None = None) -> list[Turn]:
        """The turns. The sender's first one has the message's files and fields."""
        self._close()
        own = next((t for t in self._turns if t.role == self.role and not t.thought), None)
        if own is None and (files or not self._turns):
            self._turns.append(own := Turn(self.role))
        own = own or self._turns[0]
        own.files = files + (own.files or [])
        own.raw = leftovers(raw) | (own.raw or {})
        if self._details:
            own.raw["other_blocks"] = self._details
        return by_model(self._turns, model)

    def _append(self, part: ContentPart) -> None:
        if part.text:
            self._parts.append(part)

    def _close(self) -> None:
        parts, citations = self._parts, self._citations
        if not (parts or citations):
            return
        raw = {"blocks": self._details} if self._details else {}
        turn = Turn(self.role, citations=citations, raw=raw)
        if len(parts) == 1 and parts[0].type == "text":
            turn.text = parts[0].text or ""
        elif all(part.type == "text" for part in parts):
            turn.text = _joined([part.text or "" for part in parts])
        else:
            turn.parts = parts
        self._turns.append(turn)
        self._parts, self._citations, self._details = [], [], []


def _joined(texts: list[str]) -> str:
    """A citation can split a sentence over several blocks."""
    pieces = texts[:1]
    for text in texts[1:]:
        runs_on = pieces[-1][-1].isspace() or text[0].isspace() or text[0] in ".,;:)"
        pieces += [text] if runs_on else ["\n\n", text]
    return "".join(pieces)


def take_uploads(message: Fields) -> list[File]:
    """An upload can stand in `attachments`, with its text, and in `files`, with its id."""
    if not (message.get("attachments") or message.get("files") or message.get("files_v2")):
        return []
    attachments = take.objects(message, "attachments")
    files = [_with_text(attachment) for attachment in attachments]
    unpaired: defaultdict[str | None, deque[File]] = defaultdict(deque)
    for file in files:
        unpaired[file.name].append(file)
    # The web app lists each file twice.
    first, second = take.objects(message, "files"), take.objects(message, "files_v2")
    listed = max(first, second, key=len)
    for entry in listed:
        name, file_id = take.text(entry, "file_name"), take.id(entry, "file_uuid")
        if name and unpaired[name]:
            unpaired[name].popleft().provider_id = file_id
        else:
            is_image = entry.get("file_kind") == "image"
            files.append(File(name=name, provider_id=file_id, type="image" if is_image else None))
    if details := [rest for rest in map(_without_links, attachments + listed) if rest]:
        message["file_details"] = details
    return files


def _with_text(attachment: Fields) -> File:
    """Design chats use the shorter names."""
    name = take.first_text(attachment, "file_name", "name")
    text = take.first_text(attachment, "extracted_content", "content")
    if text:
        return File(name=name, data=text.encode(), mime_type="text/plain")
    return File(name=name, size=take.count(attachment, "file_size"))


def _without_links(entry: Fields) -> Fields:
    return leftovers({k: v for k, v in entry.items() if not k.endswith(("url", "_asset"))})
