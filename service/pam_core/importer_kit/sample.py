"""The beginning of a file, for telling what it is."""

import re
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from pam_core.sources import Member
from pam_core.sources.streams import chunks
from pam_core.sources.text import as_utf8, decode_text, is_text
from pam_schemas.catalogue import Generation

# Takeout's HTML has about 141 KB of CSS before its first card.
_TEXT_BYTES = 1 << 19
_GLANCE_BYTES = 1024
_MOST_TOKENS = 20_000
# A file that begins with long texts is read on, until it has shown this many fields.
_ENOUGH_FIELDS = 200
_MOST_OUTLINED_BYTES = 1 << 26
_LONGEST_PATH = 256
# A string, with its colon if it is a key or with its loose end if it may go on; or a brace.
_TOKEN = re.compile(r'"([^"\\]*+(?:\\.[^"\\]*+)*+)(?:("\s*+\Z|\\?\Z)|"(\s*+:)?)|[{}]', re.DOTALL)
_JSON_START = re.compile(r'\s*(?:\[\s*(?:[\[\]{"]|null|\d+\s*,)|\{\s*["}])')
_WRAPPING = re.compile(r"(?:\s*+(?:```|//|#|/\*).*\n)+")


class Sample:
    def __init__(self, member: Member) -> None:
        self.member = member

    @cached_property
    def glance(self) -> str:
        """The first kilobyte as text, whatever its encoding; "" for a binary file."""
        text = self._read(_GLANCE_BYTES)
        if text.isspace():
            return self._read(_TEXT_BYTES).lstrip()[:_GLANCE_BYTES] or text
        return text

    @cached_property
    def text(self) -> str:
        """The first 512 KiB as text; "" for a binary file."""
        if not self.glance or self.member.size < _GLANCE_BYTES:
            return self.glance
        return self._read(_TEXT_BYTES)

    @property
    def is_whole(self) -> bool:
        """Tell whether `text` reaches the end of the file."""
        return self.member.size <= _TEXT_BYTES

    @cached_property
    def is_json(self) -> bool:
        return bool(_JSON_START.match(self.glance))

    @property
    def is_wrapped_json(self) -> bool:
        """Tell whether it is JSON under a Markdown fence or comment lines."""
        wrapping = _WRAPPING.match(self.glance)
        return bool(wrapping and _JSON_START.match(self.glance, wrapping.end()))

    @property
    def is_html(self) -> bool:
        return self.glance.lstrip().startswith("<")

    def has(self, *paths: str, maybe_in: str = "") -> bool:
        """Tell whether the JSON has all of these fields, as in "conversations.responses".

        Arrays add no step, so an export and one record cut out of it look alike. The fields
        may also all stand in the field `maybe_in`.
        """
        known = self._outline[0]
        return known.issuperset(paths) or known.issuperset(f"{maybe_in}.{path}" for path in paths)

    def keys_in(self, field: str) -> set[str]:
        """Give the keys of the objects in a top-level field, or with "" the top-level keys."""
        steps = (path.rpartition(".") for path in self._outline[0])
        return {key for parent, _, key in steps if parent == field}

    def mentions(self, *keys: str) -> bool:
        """Tell whether the JSON has all of these keys, at any depth."""
        return self._outline[1].issuperset(keys)

    @cached_property
    def _outline(self) -> tuple[set[str], set[str]]:
        paths: set[str] = set()
        keys: list[str] = []
        prefixes, path = [""], ""
        # The first lines of a log tell what it is, and a folder holds thousands of logs.
        is_by_line = self.glance.startswith("{")
        for token in islice(self._tokens(keys), _MOST_TOKENS if self.is_json else 0):
            if token[3]:
                keys.append(token[1])
                path = (prefixes[-1] + token[1])[:_LONGEST_PATH]
                paths.add(path)
            elif token[1] is None and token[0] == "{":
                prefixes.append(path and path + ".")
            elif token[1] is None and len(prefixes) > 1:
                path = prefixes.pop().removesuffix(".")
                if is_by_line and len(prefixes) == 1 and len(keys) >= _ENOUGH_FIELDS:
                    break
        return paths, set(keys)

    def _tokens(self, fields_seen: Sized) -> Iterator[re.Match[str]]:
        unfinished = ""
        with as_utf8(self.member.open())[0] as stream:
            for chunk in chunks(stream, _MOST_OUTLINED_BYTES):
                text, unfinished = unfinished + chunk.decode(errors="replace"), ""
                for token in _TOKEN.finditer(text):
                    if token[2] is None:
                        yield token
                    else:
                        start = token[1] if len(token[1]) <= _LONGEST_PATH else ""
                        unfinished = f'"{start}{token[2][:1]}'
                if len(fields_seen) >= _ENOUGH_FIELDS:
                    return

    def _read(self, size: int) -> str:
        data = self.member.read(size)
        return decode_text(data, is_whole=len(data) < size).content if is_text(data) else ""


@dataclass(frozen=True, eq=False)
class FileKind:
    """Tells one kind of file in an export by its content."""

    matches: Callable[[Sample], bool]
    # None for a file that looks the same in every generation.
    generation: Generation | None = None
    # A companion, such as an account file, counts only beside a file that holds content.
    companion: bool = False
    # People save such a file by hand, in any encoding. One record is too short to tell which.
    hand_saved: bool = False
    # For a web page: what stands just before the JSON in its script, within the first kilobytes.
    json_follows: re.Pattern[bytes] | None = None
