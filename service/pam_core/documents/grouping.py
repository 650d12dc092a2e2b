"""Decides which files of an upload are a bundle, and which are loose.

A folder or an archive is a bundle: whatever it refers to must be in it. Documents that were sent
by themselves are loose: what they refer to may well exist elsewhere.
"""

import posixpath
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import PureWindowsPath
from typing import NamedTuple

from pam_core.documents import layout
from pam_core.documents.kinds import GLANCE_BYTES, looks_like_pam
from pam_core.documents.layout import REMOVALS_FILE, STORE_FILE, is_attachment, is_named_as_document
from pam_core.errors import InvalidOption
from pam_core.reporting.rules import quoted
from pam_core.sources import Input, InputFile, InputFolder, Member, Origin, Source
from pam_core.sources.members import clean_path, is_litter
from pam_core.sources.source import ARCHIVE_NAME

_BUNDLE_FOLDERS = ("conversations", "attachments")


@dataclass(frozen=True)
class FileGroup:
    """Holds the files of one bundle, or loose documents that were sent together."""

    # The archive or folder and the root within it; empty for loose files.
    name: str
    # By path from the root, attachments included.
    files: dict[str, Member]
    loose: bool = False


class Grouping(NamedTuple):
    groups: list[FileGroup]
    # Archives and folders that were sent beside a bundle, and hold nothing of one.
    unrelated: list[FileGroup]
    # The files that are in none of `groups`.
    outside: list[Member]


def gather_folders(inputs: Sequence[Input]) -> list[Input]:
    """Files whose names have paths, as a browser sends a folder, become that folder again."""
    by_folder: dict[str, list[InputFile]] = {}
    others: list[Input] = []
    for given in inputs:
        if isinstance(given, InputFile) and (folder := _top_folder(given)):
            by_folder.setdefault(folder, []).append(given)
        else:
            others.append(given)
    if not by_folder:
        return others
    in_folders = [file for files in by_folder.values() for file in files]
    _require_distinct_stores(in_folders)
    if not by_folder.keys().isdisjoint(_BUNDLE_FOLDERS):
        # What was inside a bundle's folder has been sent without that folder.
        alone = (file for file in others if isinstance(file, InputFile))
        at_root = dict.fromkeys(file for file in alone if not ARCHIVE_NAME.search(file.name))
        if len(joined := [*at_root, *in_folders]) > 1:
            rest = (f for f in others if not isinstance(f, InputFile) or f not in at_root)
            return [InputFolder("upload", joined), *rest]
    for files in by_folder.values():
        others += [InputFolder("", files)] if _is_folder(files) else files
    return others


def _is_folder(files: list[InputFile]) -> bool:
    """A single file is no folder, and neither are PAM files that only have paths as names."""
    paths = [clean_path(file.name) for file in files]
    steps = {step for path in paths for step in path.split("/")[1:]}
    if not steps.isdisjoint((STORE_FILE, *_BUNDLE_FOLDERS)) or any(map(is_litter, paths)):
        return True
    documents = [file for file in files if not ARCHIVE_NAME.search(file.name)]
    is_pam = bool(documents) and all(looks_like_pam(f.open, GLANCE_BYTES) for f in documents)
    return len(files) > 1 and not is_pam


def _top_folder(file: InputFile) -> str | None:
    if not file.is_in_folder:
        return None
    # Some clients name a file by its whole path, which says nothing of what was sent with it.
    path = PureWindowsPath(file.name)  # which takes both kinds of slash
    return None if path.anchor or ".." in path.parts or len(path.parts) < 2 else path.parts[0]


def _require_distinct_stores(files: Iterable[InputFile]) -> None:
    for path, times in Counter(clean_path(file.name) for file in files).items():
        if times > 1 and path.endswith(f"/{STORE_FILE}"):
            raise InvalidOption(
                f"{quoted(path)} was sent {times:,} times, so there is no telling which files "
                "belong together. Give each folder a name of its own, or send each as a ZIP."
            )


def group_files(source: Source) -> Grouping:
    """Give each folder with a store, each archive that lacks one, and then the loose files.

    There is always a group, though it may be empty.
    """
    source.unpack()
    by_origin: dict[Origin, list[Member]] = {origin: [] for origin in source.containers}
    loose = []
    for member in source.members:
        if member.loose:
            loose.append(member)
        else:
            by_origin.setdefault(member.origin, []).append(member)
    found = [group for pair in by_origin.items() for group in _bundles_in(*pair)]
    # An archive with no PAM file is a wrapper or unrelated, unless there is nothing else.
    groups = [group for group in found if any(map(is_named_as_document, group.files))]
    if found and not groups:
        groups = [max(found, key=lambda group: len(group.files))]
    if loose:
        groups.append(FileGroup("", _by_path(loose), loose=True))
    taken = {member for group in groups for member in group.files.values()}
    unrelated = [
        FileGroup(members[0].container_name, _by_path(members))
        for origin, members in by_origin.items()
        if members and origin.parent is None and origin not in source.wrappers
        if taken.isdisjoint(members)
    ]
    outside = [member for member in source.members if member not in taken]
    return Grouping(groups or [FileGroup("", {})], unrelated, outside)


class Separated(NamedTuple):
    pam: list[Member]
    # Further files in the folder of a bundle. They are the bundle's unless they prove to be more.
    # Each with the folder under the bundle's root in which it lies, or else with that root.
    beside_a_store: dict[Member, str]
    others: list[Member]


def separate_pam(members: list[Member]) -> Separated:
    """A file counts as PAM if it has its place in a bundle, or is loose and begins as PAM."""
    by_origin: dict[Origin, list[Member]] = {}
    for member in members:
        by_origin.setdefault(member.origin, []).append(member)
    in_bundle = {
        member: root
        for origin, files in by_origin.items()
        if not origin.loose
        for root, inside in _by_root(files, _store_roots(files)).items()
        for member in inside
    }
    separated = Separated([], {}, [])
    for member in members:
        if (root := in_bundle.get(member)) is not None:
            path = member.path.removeprefix(root)
            if layout.belongs_in_bundle(path):
                separated.pam.append(member)
            else:
                separated.beside_a_store[member] = root + path[: path.find("/") + 1]
        elif member.loose and (
            member.name == REMOVALS_FILE or looks_like_pam(member.open, GLANCE_BYTES)
        ):
            separated.pam.append(member)
        else:
            separated.others.append(member)
    return separated


def _bundles_in(origin: Origin, members: list[Member]) -> list[FileGroup]:
    roots = _by_root(members, _store_roots(members) or [_likely_root(members)])
    return [
        FileGroup(f"{origin.name}/{root}".strip("/"), _by_path(inside, root))
        for root, inside in roots.items()
    ]


def _store_roots(members: list[Member]) -> list[str]:
    """List the folders that hold a store. A root is empty, or ends in a slash."""
    roots: dict[str, None] = {}
    for store in sorted((m for m in members if m.name == STORE_FILE), key=lambda m: len(m.path)):
        outer = _nearest_root(store.path, roots)
        if outer is None or not is_attachment(store.path.removeprefix(outer)):
            roots[store.path.removesuffix(STORE_FILE)] = None
    return list(roots)


def _by_root(members: list[Member], roots: list[str]) -> dict[str, list[Member]]:
    inside: dict[str, list[Member]] = {root: [] for root in roots}
    for member in members if roots else ():
        if (root := _nearest_root(member.path, inside)) is not None:
            inside[root].append(member)
    return inside


def _nearest_root(path: str, roots: Container[str]) -> str | None:
    end = len(path)
    while end >= 0:
        end = path.rfind("/", 0, end)
        if path[: end + 1] in roots:
            return path[: end + 1]
    return None


def _likely_root(members: list[Member]) -> str:
    """Give the folder that holds everything else, where the store would have been."""
    shared = posixpath.commonpath([member.folder for member in members]) if members else ""
    root = f"/{shared}/".partition("/conversations/")[0].strip("/")
    return f"{root}/" if root else ""


def _by_path(members: Iterable[Member], root: str = "") -> dict[str, Member]:
    """A second file of the same name becomes `name (2)`, so that none goes unseen."""
    named: dict[str, Member] = {}
    numbers: dict[str, count[int]] = {}
    for member in members:
        name = path = member.path.removeprefix(root)
        while name in named:
            stem, extension = posixpath.splitext(path)
            name = f"{stem} ({next(numbers.setdefault(path, count(2)))}){extension}"
        named[name] = member
    return named
