"""Where the bundle's files go, under names that make none of them a note, a page or a program."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

import filetype

from pam_core.exporter_kit import Contents, OutputFile
from pam_core.exporters.markdown.names import Names, without_forbidden
from pam_core.exporters.markdown.plain import address_of
from pam_core.exporters.markdown.text.links import Target
from pam_core.sources import Member

_PICTURES = (".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".webp")
_SUFFIX = re.compile(r"\.[A-Za-z0-9_-]{1,20}$")
_SIGNATURE_BYTES = 261
# Any other file could run, load something remote or pass for a note, and gets ".txt" as well.
_HARMLESS = re.compile(
    r"\.(?:avif|bmp|gif|jpe?g|png|webp|hei[cf]|tiff?|ico|psd"
    r"|aac|aiff?|flac|m4[av]|midi?|mp[34]|mpe?g|og[agv]|opus|wav|web[am]|avi|mkv|mov|3gp"
    r"|pdf|epub|rtf|(?:doc|xls|ppt)x?|od[tsp]|pages|numbers|key"
    r"|txt|log|[ct]sv|jsonl?|zip|tar|t?gz|bz2|xz|zst|7z|rar|parquet|sqlite3?|db|bin|dat)"
)


class Attachments:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._names = Names()
        self._paths: dict[Member, str] = {}
        self._own_paths = {file: path for path, file in contents.attachments.items()}

    def target(self, ref: str, to_root: str, name: str | None = None) -> Target | None:
        """For a link from a note, if the bundle has that file."""
        file = self._contents.attachment(ref) or self._contents.attachment(unquote(ref))
        if file is None or file not in self._own_paths:
            return None
        path = self._path(file, name)
        return Target(to_root + address_of(path), path.endswith(_PICTURES))

    def place_the_rest(self) -> list[str]:
        """The paths of the files that no note has asked for."""
        return [self._path(file) for file in self._own_paths if file not in self._paths]

    def files(self) -> Iterator[OutputFile]:
        for file, path in self._paths.items():
            yield OutputFile(path, file)
            self._contents.carry(file)

    def _path(self, file: Member, name: str | None = None) -> str:
        if file not in self._paths:
            own_stem, own_suffix = _split(self._own_paths[file])
            stem, suffix = _split(name or "")
            suffix = _harmless_suffix(own_suffix, suffix, file)
            self._paths[file] = f"attachments/{self._names.claim(stem or own_stem, suffix)}"
        return self._paths[file]


def _split(path: str) -> tuple[str, str]:
    name = without_forbidden(posixpath.basename(path)[-1000:])
    suffix = _SUFFIX.search(name)
    return (name[: suffix.start()], suffix[0].lower()) if suffix else (name, "")


def _harmless_suffix(own: str, named: str, file: Member) -> str:
    if own in ("", ".bin", ".dat"):
        # Viewers tell a picture by its suffix.
        with file.open() as stream:
            picture = filetype.image_match(stream.read(_SIGNATURE_BYTES))
        own = f".{picture.extension}" if picture else named or own
    # Without any suffix, the stem's last word could pass for one once it is cut.
    return f"{own}.txt" if own and not _HARMLESS.fullmatch(own) else own or ".bin"
