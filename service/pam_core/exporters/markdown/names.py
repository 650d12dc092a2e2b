"""File names that are safe and distinct on Windows, macOS and Linux, and in Obsidian's links."""

import posixpath
import re
import unicodedata
from collections import Counter
from urllib.parse import quote, unquote

from pam_core.documents.portable_names import DEVICE, compared
from pam_core.exporter_kit.contents import Contents, picture_kind
from pam_core.exporter_kit.markdown_text import Target
from pam_core.sources import Member

_MOST_CHARACTERS = 72
# Of the decomposed form, which macOS may store. The rest of 255 is for a number and a suffix.
_MOST_BYTES = 200
_FORBIDDEN = re.compile(r'[<>:"/\\|?*#^\[\]%$;`~\x00-\x1f\x7f\ufffd]')
_PICTURES = (".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".webp")
_SUFFIX = re.compile(r"\.[A-Za-z0-9_-]{1,20}$")
# Any other file could run, load something remote or pass for a note, and gets ".txt" as well.
_HARMLESS = re.compile(
    r"\.(?:avif|bmp|gif|jpe?g|png|webp|hei[cf]|tiff?|ico|psd"
    r"|aac|aiff?|flac|m4[av]|midi?|mp[34]|mpe?g|og[agv]|opus|wav|web[am]|avi|mkv|mov|3gp"
    r"|pdf|epub|rtf|(?:doc|xls|ppt)x?|od[tsp]|pages|numbers|key"
    r"|txt|log|[ct]sv|jsonl?|zip|tar|t?gz|bz2|xz|zst|7z|rar|parquet|sqlite3?|db|bin|dat)"
)
# Stands for an address until the file has its name. No text of a note has a NUL.
_PLACEHOLDER = re.compile(rb"\0([^\0]*),([^\0,]*)\0")


class Names:
    """Gives out each name once, however a file system compares them."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def claim(self, wish: str, suffix: str) -> str:
        stem = _safe_stem(wish)
        name = stem + suffix
        key = wished = compared(name)
        while key in self._uses:
            self._uses[wished] += 1
            name = f"{stem} ({self._uses[wished]}){suffix}"
            key = compared(name)
        self._uses[key] = 1
        return name


class Attachments:
    """A file is named as the first note calls it, so notes get their addresses in order."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._names = Names()
        # Where each file goes that has been named so far.
        self.paths: dict[Member, str] = {}

    def target(self, ref: str, to_root: str, name: str = "") -> Target | None:
        """If the bundle has that file, give a target that `with_addresses` completes."""
        bundle = self._contents.bundle
        if (file := bundle.attachment(ref) or bundle.attachment(unquote(ref))) is None:
            return None
        own, is_picture = self._contents.paths[file], self._wish(file, name)[1] in _PICTURES
        return Target(f"{to_root}\0{quote(own)},{quote(name)}\0", is_picture)

    def with_addresses(self, note: bytes) -> bytes:
        def address(found: re.Match[bytes]) -> bytes:
            file = self._contents.bundle.attachments[unquote(found[1])]
            return address_of(self.place(file, unquote(found[2]))).encode()

        return _PLACEHOLDER.sub(address, note) if 0 in note else note

    def place(self, file: Member, name: str = "") -> str:
        if file not in self.paths:
            self.paths[file] = f"attachments/{self._names.claim(*self._wish(file, name))}"
        return self.paths[file]

    def _wish(self, file: Member, name: str) -> tuple[str, str]:
        own_stem, suffix = _split(self._contents.paths[file])
        stem, named_suffix = _split(name)
        if suffix in ("", ".bin", ".dat"):  # Viewers tell a picture by its suffix.
            kind = picture_kind(file.read(16))
            suffix = f".{kind.replace('jpeg', 'jpg')}" if kind else named_suffix or suffix
        # Without any suffix, the stem's last word could pass for one once it is cut.
        suffix = suffix or ".bin"
        return stem or own_stem, suffix if _HARMLESS.fullmatch(suffix) else f"{suffix}.txt"


def address_of(path: str) -> str:
    """Signs that JavaScript's `decodeURI` would leave encoded stay as they are."""
    return quote(path, safe="/,+=@&")


def _split(path: str) -> tuple[str, str]:
    name = _without_forbidden(posixpath.basename(path)[-1000:])
    suffix = _SUFFIX.search(name)
    return (name[: suffix.start()], suffix[0].lower()) if suffix else (name, "")


def _without_forbidden(text: str) -> str:
    text = " ".join(_FORBIDDEN.sub(" ", text).split())
    if not text.isascii():
        # Invisible, private and unassigned characters deceive, or are refused by some systems.
        visible = (c for c in text if not unicodedata.category(c).startswith("C"))
        text = unicodedata.normalize("NFC", " ".join("".join(visible).split()))
    return text.strip(". ")


def _safe_stem(wish: str) -> str:
    stem = _without_forbidden(wish[:1000])[:_MOST_CHARACTERS]
    while len(unicodedata.normalize("NFD", stem).encode()) > _MOST_BYTES:
        stem = stem[:-1]
    stem = stem.rstrip(". ") or "Untitled"
    return f"_{stem}" if DEVICE.match(stem) else stem
