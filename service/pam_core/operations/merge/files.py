"""Carries attachments and other files along: each once, and none over another."""

import re
from functools import cache

from msgspec.structs import replace

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.paths import FreePaths
from pam_core.documents.portable_names import portable_path
from pam_core.model.conversation import Message
from pam_core.operations.merge.inputs import MergeInput
from pam_core.reporting.rules import quoted
from pam_core.sources import Member

# What an earlier merge may have added to a name.
_NUMBERING = re.compile(r"(-\d{1,3}){1,8}(?=\.[^./]*+$|$)")


def carry_files(inputs: list[MergeInput], paths: FreePaths, result: Bundle) -> None:
    digest = cache(Member.sha256)
    # Only files of one name and size are read to be compared, and only with other inputs'.
    written: dict[tuple[str, int], dict[str, Member]] = {}
    for source in inputs:
        files = source.bundle.attachments
        keys = {
            name: (_NUMBERING.sub("", portable_path(name)), member.size)
            for name, member in files.items()
        }
        earlier: dict[tuple[str, int], dict[str, list[str]]] = {key: {} for key in keys.values()}
        for key, by_digest in earlier.items():
            for place, other in written.get(key, {}).items():
                by_digest.setdefault(digest(other), []).append(place)
        for name, member in files.items():
            alike = earlier[keys[name]]
            same = alike.get(digest(member), []) if alike else []
            path = name if name in same else next(iter(same), None)
            if path is None:
                path = paths.claim(name)
                written.setdefault(keys[name], {})[path] = member
                result.attachments[path] = member
            source.carried[name] = path
            if path != name:
                source.bundle.log_of(name).add("file-renamed", f"The file is now {quoted(path)}.")


def follow_attachments(message: Message, source: MergeInput) -> Message:
    holders = message.file_holders
    moved = tuple(replace(h, ref=source.follow_ref(h.ref)) if h.ref else h for h in holders)
    return message if moved == holders else message.with_holders(moved)
