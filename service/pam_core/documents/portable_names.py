"""Makes file names that unpack unchanged on Windows, macOS and Linux, and harm no terminal."""

import posixpath
import re
import unicodedata

from pam_core.sources.members import clean_path, is_litter

DEVICE = re.compile(
    r"(?:con|prn|aux|nul|conin\$|conout\$|com[\d¹²³]|lpt[\d¹²³])(?= *(?:\.|$))", re.IGNORECASE
)
# What Windows forbids or drops, controls, and marks that reorder text or that macOS ignores.
_FORBIDDEN = re.compile(
    r'[<>:"|?*\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u206f\ufeff\ufffe\uffff]'
    r"|[. ]\Z"
)
# Tools and editors run what these folders configure. The second is the first's short name.
_ACTED_ON = re.compile(r"\.git|git~\d", re.IGNORECASE)
_PLAIN = re.compile(r"(?:conversations/|attachments/)?[\w-]{8,200}\.\w{1,9}", re.ASCII)
# Of the decomposed form, which macOS may store. A whole path has 1,024 there.
_LONGEST_NAME, _LONGEST_PATH = 255, 800
# A name that is cut leaves room for a number.
_CUT_NAME, _LONGEST_EXTENSION = 230, 16


def portable_path(path: str) -> str:
    """A path that is portable already stays as it is."""
    if _PLAIN.fullmatch(path):
        return path
    steps = [_portable_name(step) for step in clean_path(path).split("/")]
    if _size("/".join(steps)) > _LONGEST_PATH:
        steps = [steps[0], steps[-1]]
    return "/".join(steps)


def numbered(path: str, number: int) -> str:
    folder, name = posixpath.split(path)
    stem, extension = _cut(name)
    return portable_path(posixpath.join(folder, f"{stem}-{number}{extension}"))


def compared(name: str) -> str:
    """Give a key that is equal for names that some file system takes for one."""
    if name.isascii():
        return name.lower()
    # Windows compares capitals, which unites more letters than folding alone does.
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).upper().casefold())


def _portable_name(name: str) -> str:
    name = _FORBIDDEN.sub("_", name)
    if DEVICE.match(name) or _ACTED_ON.fullmatch(name) or is_litter(name):
        name = f"_{name}"
    return _portable_name("".join(_cut(name))) if _size(name) > _LONGEST_NAME else name


def _cut(name: str) -> tuple[str, str]:
    stem, extension = posixpath.splitext(name)
    if _size(extension) > _LONGEST_EXTENSION:
        stem, extension = name, ""
    size = _size(extension)
    for length, character in enumerate(stem):
        size += _size(character)
        if size > _CUT_NAME:
            return stem[:length], extension
    return stem, extension


def _size(text: str) -> int:
    return len(text if text.isascii() else unicodedata.normalize("NFD", text).encode())
