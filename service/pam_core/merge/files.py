"""Carries attachments and other files along: each once, and none over another."""

from functools import cache

from pam_core.merge.snapshots import Snapshot
from pam_core.rewriting.output import FreePaths, Output
from pam_core.rewriting.reading import Json
from pam_core.rules import quoted
from pam_core.sources import Member
from pam_core.validation.layout import resolve_ref


def carry_files(snapshots: list[Snapshot], paths: FreePaths, output: Output) -> None:
    digest = cache(Member.sha256)
    # Only files of one name and size are read to be compared.
    written: dict[tuple[str, int], list[tuple[Member, str]]] = {}
    for snapshot in snapshots:
        for name, member in snapshot.parcel.files.items():
            if name in snapshot.parcel.kinds:
                continue
            alike = written.setdefault((name, member.size), [])
            path = next((path for other, path in alike if digest(other) == digest(member)), None)
            if path is None:
                path = paths.claim(name)
                alike.append((member, path))
                output.copy(path, member)
            snapshot.carried[name] = path
            if path != name:
                message = f"Another file has this name, so this one is now {quoted(path)}."
                snapshot.log_of(name).add("file-renamed", message)


def follow_file(holder: Json, snapshot: Snapshot) -> None:
    """Point the holder's `ref` at the place where its file went."""
    if ref := holder.get("ref"):
        name = resolve_ref(ref)
        if snapshot.carried.get(name, name) != name:
            holder["ref"] = snapshot.carried[name]


def follow_attachments(conversation: Json, snapshot: Snapshot) -> None:
    for message in conversation["messages"]:
        parts = message.get("content", {}).get("parts", ())
        for holder in (*message.get("attachments", ()), *parts):
            follow_file(holder, snapshot)
