"""A ZIP like ChatGPT's own export, for the many tools that import one.

Some of them chain all nodes in the order of the file, so only the active branch is written.
"""

import re
import unicodedata
from collections.abc import Iterator

import msgspec

from pam_core.exporter_kit import JSON_ARRAY, Contents, RecordExporter
from pam_core.exporter_kit.chatgpt_shape import Chat, chats
from pam_schemas.catalogue import ExporterInfo

# Readers make a file name of the title, and stop the whole import at one of over 255 bytes.
_TITLE_BYTES = 200
# basic-memory cuts a name at 100 characters, and a number must fit before that.
_NAME_CHARACTERS, _CHARACTERS_BEFORE_NUMBER = 100, 88
# The reader's time zone is unknown, and a day on which clocks go back is longer than others.
_LONGEST_DAY = 26 * 3600
_SEPARATORS = re.compile(r"[\s,.:/\\()\[\]-]+")
_NOT_IN_NAMES = re.compile(r"\W+")


class _Head(msgspec.Struct):
    title: str
    create_time: float


def records(contents: Contents) -> Iterator[bytes]:
    titles = _Titles()
    for data in chats(contents, _hide_reasoning, all_branches=False):
        head = msgspec.json.decode(data, type=_Head)
        title = titles.distinct(head.title, head.create_time)
        old, new = (msgspec.json.encode({"title": each})[:-1] for each in (head.title, title))
        yield data.replace(old, new, 1)


def _hide_reasoning(chat: Chat) -> None:
    """Flag it as hidden, or basic-memory shows an empty answer.

    As hidden text, the reasoning would be an answer in Open WebUI, which ignores the flag.
    """
    for node in chat.mapping.values():
        if node.message and "thoughts" in node.message.content:
            node.message.metadata["is_visually_hidden_from_conversation"] = True


class _Titles:
    """basic-memory names a note by the chat's local date and title, and overwrites any such note.

    Chats come oldest first, so a new chat never changes the title of an older one.
    """

    def __init__(self) -> None:
        self._last_used: dict[str, float] = {}
        # For what stands before the number: the last number given, and when.
        self._last_number: dict[str, tuple[int, float]] = {}

    def distinct(self, title: str, time: float) -> str:
        title = " ".join(title.split()).encode()[:_TITLE_BYTES].decode(errors="ignore")
        if self._take(title, time):
            return title
        start = f"{title[:_CHARACTERS_BEFORE_NUMBER]} ("
        number, given = self._last_number.get(_file_name(start), (1, time))
        number = number + 1 if time - given < _LONGEST_DAY else 2
        while not self._take(title := f"{start}{number})", time):
            number += 1
        self._last_number[_file_name(start)] = number, time
        return title

    def _take(self, title: str, time: float) -> bool:
        name = _file_name(title)
        if name in self._last_used and time - self._last_used[name] < _LONGEST_DAY:
            return False
        self._last_used[name] = time
        return True


def _file_name(title: str) -> str:
    """Give what basic-memory keeps of a title, as macOS and Windows compare file names."""
    name = _NOT_IN_NAMES.sub("", _SEPARATORS.sub("_", title))[:_NAME_CHARACTERS]
    return unicodedata.normalize("NFD", name).casefold() or "untitled"


EXPORTER = RecordExporter(
    info=ExporterInfo(
        to="chatgpt",
        name="ChatGPT's export format",
        result="A ZIP with `conversations.json`, in the shape of ChatGPT's export.",
        keeps="The active branch of each chat, with its times, models, system instruction, tool "
        "calls and tool output. Cited web pages follow the text as links, and attachments as "
        "names. Reasoning is in the file, marked as hidden. Titles are cut at 200 bytes, and "
        "numbered where two chats of one day would get the same file name.",
        lacks="Other branches, attached files, the passages that citations quote, tags and "
        "memories. Neither convoviz nor basic-memory shows reasoning, and convoviz also hides "
        "system messages, most tool calls and the output of some of ChatGPT's tools.",
        how_to_import="Gemini and convoviz take the result as a ZIP. In Gemini, open "
        "Settings, then Import memory to Gemini, then Import chats; only adults' personal accounts "
        "outside the EEA, the UK and Switzerland have that menu. For convoviz, run "
        "`convoviz --input chatgpt-export.zip --output notes --outputs markdown`. For "
        "basic-memory, run `basic-memory import chatgpt conversations.json` on the unpacked file.",
        tried=True,
        evidence="convoviz 0.7.6 and basic-memory 0.24.1 each made a note of every test chat, "
        "with all its questions and answers. Gemini's import is untried, and its menu and size "
        "limit are second-hand.",
        max_file_bytes=5_000_000_000,
    ),
    file_name="chatgpt-export.zip",
    framing=JSON_ARRAY,
    records=records,
    name_in_zip="conversations.json",
)
