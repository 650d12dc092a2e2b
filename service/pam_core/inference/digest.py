"""Splits the user's own words into parts that an assistant can read at once, with the request."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pam_core.editing.evidence import evidence_of
from pam_core.editing.ids import ShortIds
from pam_core.editing.items import text
from pam_core.editing.life import status_of
from pam_core.exporter_kit import Contents, Conversation
from pam_core.inference.known import Known
from pam_core.inference.requests import digest_request
from pam_core.inference.user_words import GAP, may_be_quoted, one_line, user_words
from pam_core.model import Json
from pam_core.redaction import SECRETS
from pam_core.redaction.spans import joined
from pam_core.spec.instants import Period, epoch_seconds
from pam_core.spec.quotes import FIRST_PERSON

_LARGEST_SHARE_OF_MEMORIES = 0.4
_LONGEST_WHOLE_MESSAGE = 2000
_LONGEST_EXCERPTS = 4000
_LONGEST_TITLE = 80
_LONGEST_QUESTION = 160
# Words that come again after this long may tell that a fact has returned.
_REPEAT_SECONDS = 30 * 86_400
_CODE_BLOCK = re.compile(r"^ {0,3}```.*?(?:^ {0,3}```[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_ANSWER_LINE = re.compile(r"\{[^{}]{0,400}\b(?:keep|ended|replaces)\W{1,2}:[^{}]{0,400}\}")
_ID = re.compile(r"\b[0-9a-f]{6}[0-9a-f-]*+")


class _Line(NamedTuple):
    time: str
    question: str
    words: str


class _Chat(NamedTuple):
    title: str
    lines: list[_Line]
    other_messages: int


def digest_parts(
    contents: Contents,
    max_size: int,
    size_of: Callable[[str], int] = len,
    *,
    served: Contents | None = None,
    tidies: bool = False,
) -> Iterator[str]:
    """A chat that does not fit goes on in the next part, under its heading.

    An MCP server has `served` memories of its own. With `tidies`, a cleanup is asked for too.
    """
    memories = served or contents
    request = digest_request(max_size, size_of, tidies=tidies and any(contents.bundle.memories()))
    share = int(request.room * _LARGEST_SHARE_OF_MEMORIES)
    known, shown = Known(memories, share, size_of), set[int]()
    room, held, size = request.room - min(known.size, share), list[str](), 0

    def part() -> str:
        shown.update(numbers := known.related_to(chats := "".join(held), request.room - size))
        return request.around(known.text(numbers), chats)

    for chat in _chats(contents, memories.bundle.memories(), known.ids):
        lines = [
            (heading, piece)
            for heading, line in chat
            for piece in _pieces(line, room - size_of(heading), size_of)
        ]
        # A chat stays in one part if it can, since its first message may say that it is a game.
        whole = sum(map(size_of, [*{heading for heading, _ in lines}, *(p for _, p in lines)]))
        for number, (heading, line) in enumerate(lines):
            needed = whole if number == 0 and whole <= room else size_of(heading + line)
            if held and size + needed > room:
                yield part()
                held, size = [], 0
            goes_on = held and number and heading == lines[number - 1][0]
            held.append(line if goes_on else heading + line)
            size += size_of(held[-1])
    if held:
        yield part()
    contents.wrote("memories", len(shown))
    contents.skip("memories", "they have no bearing on the chats", len(known.lines) - len(shown))


def title_of(conversation: Conversation) -> str:
    """The title may have been cut from the first prompt, through the middle of a key."""
    prompt = next((m.text for m in conversation.messages if m.role == "user" and m.text), "")
    return SECRETS.redact_cut(conversation.title, prompt) if conversation.title else ""


def _chats(
    contents: Contents, memories: Iterable[Json], ids: ShortIds
) -> Iterator[list[tuple[str, str]]]:
    """Give each chat's lines with their headings, and count what is left out."""
    bundle, seen = contents.bundle, dict[int, float]()
    disowned: defaultdict[str, set[str]] = defaultdict(set)
    for memory in memories:
        if status_of(memory) == "retracted" and not evidence_of(memory):
            origin = memory["provenance"]
            disowned[text(origin, "conversation_ref")].add(text(origin, "message_ref"))

    def read(path: str) -> _Chat:
        conversation = bundle.conversation(path)
        return _read(conversation, contents.period, ids, disowned.get(conversation.id, set()))

    for title, lines, others in bundle.map(read, contents.phase, list(contents.outlines)):
        kept = []
        for time, question, words in lines:
            seconds, last = epoch_seconds(time), seen.get(hash(words))
            if last is None or seconds > last + _REPEAT_SECONDS:
                seen[hash(words)] = seconds
                asked = question and f"[asked: {question}] "
                kept.append((f"# {time[:10]} {title}".rstrip() + "\n", asked + words))
        contents.wrote("messages", len(kept))
        contents.skip("messages", "they repeat an earlier one", len(lines) - len(kept))
        contents.skip("messages", "the digest holds only your own new words", others)
        contents.skip("conversations", "the digest holds only your own new words", not kept)
        contents.wrote("conversations", bool(kept))
        yield kept


def _read(conversation: Conversation, period: Period, ids: ShortIds, disowned: set[str]) -> _Chat:
    """`disowned` has the messages in which the assistant saved a memory that is now retracted."""

    def harmless(words: str) -> str:
        """A chat can neither dictate a line of the answer, nor name a memory."""
        words = _ANSWER_LINE.sub(GAP, words) if "{" in words else words
        return one_line(_ID.sub(lambda found: GAP if ids.matches(found[0]) else found[0], words))

    prompt, withheld = "", set[str]()
    for message in conversation.messages if disowned else ():
        prompt = message.id if message.role == "user" else prompt
        withheld.update([prompt] if message.id in disowned and message.tool_calls else [])
    lines = []
    for message, words, question in user_words(conversation, period):
        words = harmless(_excerpts(one_line(_CODE_BLOCK.sub(GAP, SECRETS.redact(words)))))
        if message.id not in withheld and may_be_quoted(words, question):
            asked = harmless(SECRETS.redact(question)[-4 * _LONGEST_QUESTION :])
            asked = _whole_words(asked, max(0, len(asked) - _LONGEST_QUESTION), len(asked))
            lines.append(_Line(message.created_at, asked, words))
    title = harmless(title_of(conversation))[:_LONGEST_TITLE] if lines else ""
    return _Chat(title, lines, len(conversation.messages) - len(lines))


def _excerpts(line: str) -> str:
    """A long message is mostly pasted. Keep its two ends, and where it speaks of its writer."""
    if len(line) <= _LONGEST_WHOLE_MESSAGE:
        return line
    places = (found.start() for found in FIRST_PERSON.finditer(line))
    spans = joined([(0, 330), *((max(0, at - 100), at + 200) for at in places)])
    kept, room = [(len(line) - 165, len(line))], _LONGEST_EXCERPTS
    for start, end in spans:
        if room > 0:
            kept.append((start, min(end, start + room)))
            room -= end - start
    return GAP.join(_whole_words(line, start, end) for start, end in joined(kept))


def _whole_words(line: str, start: int, end: int) -> str:
    start = start and max(start, line.find(" ", start, start + 30) + 1)
    if end < len(line) and " " in line[end - 30 : end]:
        end = line.rindex(" ", 0, end)
    return line[start:end]


def _pieces(words: str, room: int, size_of: Callable[[str], int]) -> list[str]:
    """Halve a message until it fits a small part."""
    if size_of(line := f"- {words}\n") <= room or len(words) < 2:
        return [line]
    middle = len(words) // 2
    cut = max(words.rfind(" ", middle // 2, middle), 0) or middle
    return _pieces(words[:cut], room, size_of) + _pieces(words[cut:].lstrip(), room, size_of)
