"""Opens a reader for each memory store in an upload."""

from collections.abc import Iterator
from typing import NamedTuple

from pam_core.bundles.reader import BundleReader
from pam_core.documents import layout
from pam_core.documents.grouping import FileGroup, group_files
from pam_core.documents.kinds import document_kind
from pam_core.documents.layout import EMBEDDINGS_FILE, REMOVALS_FILE, STORE_FILE
from pam_core.documents.lenient_reading import read_pam
from pam_core.documents.reading import read_document
from pam_core.documents.spooled import SpooledList
from pam_core.documents.syntax_errors import NotJson
from pam_core.errors import InvalidOption
from pam_core.limits import Limits
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import quoted
from pam_core.sources import Member, Source
from pam_schemas.official import DocumentKind


class Opened(NamedTuple):
    bundles: list[BundleReader]
    # The paths of links, and of files that lie outside every bundle.
    left_out: list[str]


def open_bundles(source: Source) -> Opened:
    """There is at least one reader. Unlike validation, this passes over nothing that was sent."""
    groups, unrelated, outside = group_files(source)
    bundles = [bundle for group in groups + unrelated for bundle in readers_of(group, source)]
    taken = {member for group in unrelated for member in group.files.values()}
    left_out = [member.path for member in outside if member not in taken]
    return Opened(bundles, sorted(left_out + source.links))


def log_left_out(paths: list[str], log: ChangeLog) -> None:
    for path in paths:
        log.of(path).add("file-left-out", "The file is a link, or lies outside the bundle.")


def readers_of(group: FileGroup, source: Source) -> list[BundleReader]:
    files, limits = group.files, source.runtime.limits
    kinds = {name: kind for name in files if (kind := _kind_of(name, group, limits))}
    stores = [name for name, kind in kinds.items() if kind == "memory-store"]
    if len(stores) <= 1:
        name = next(iter(stores or files), "") if group.loose else group.name
        return [BundleReader(FileGroup(name, files, group.loose), kinds, source)]
    main = STORE_FILE if STORE_FILE in stores and not group.loose else None
    shares = {store: [store] for store in stores}
    others = [name for name in files if name not in shares]
    if main:
        shares[main] += others
    elif others:
        for name, store in _assign(others, stores, files, source):
            shares[store].append(name)

    def reader(store: str, names: list[str]) -> BundleReader:
        """A bundle has one store, so any further one is a loose document."""
        name = group.name if store == main else f"{group.name}/{store}".lstrip("/")
        share = FileGroup(name, {name: files[name] for name in names}, loose=store != main)
        return BundleReader(share, {name: kinds[name] for name in names if name in kinds}, source)

    return [reader(*share) for share in sorted(shares.items(), key=lambda s: s[0] != main)]


def _kind_of(name: str, group: FileGroup, limits: Limits) -> DocumentKind | None:
    if not group.loose:
        if name == STORE_FILE:
            return "memory-store"
        if name == EMBEDDINGS_FILE:
            return "embeddings"
        if layout.is_conversation_file(name):
            return "conversation"
        if layout.is_attachment(name) or not name.lower().endswith(".json"):
            return None
    try:
        return document_kind(read_document(group.files[name], limits).head)
    except NotJson:
        return document_kind(read_pam(group.files[name], limits))


def _assign(
    companions: list[str], stores: list[str], files: dict[str, Member], source: Source
) -> Iterator[tuple[str, str]]:
    """Pair each file with the one store that has every id that the file refers to."""

    def read(name: str) -> Json:
        return read_pam(files[name], source.runtime.limits, scratch=source.scratch) or {}

    held = {
        name: _values(store.get("memories"), "id") | _values(store.get("conversations_index"), "id")
        for name in stores
        for store in [read(name)]
    }
    for name in companions:
        # Each of our ZIPs of loose documents has one store.
        packed_with = [store for store in stores if files[store].origin is files[name].origin]
        if files[name].name == REMOVALS_FILE and len(packed_with) == 1:
            yield name, packed_with[0]
            continue
        document = read(name)
        about = _values([document], "id") | _values(document.get("embeddings"), "memory_id")
        fitting = [store for store in stores if about and about <= held[store]]
        if len(fitting) != 1:
            raise InvalidOption(
                f"There is no telling which memory store {quoted(name)} belongs to. Leave it out, "
                "or send each store with its files as an archive or folder of its own."
            )
        yield name, fitting[0]


def _values(items: object, field: str) -> set[str]:
    listed = items if isinstance(items, list | SpooledList) else []
    values = (item.get(field) for item in listed if isinstance(item, dict))
    return {value for value in values if isinstance(value, str)}
