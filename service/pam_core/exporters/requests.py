"""Asks an assistant to find memories in the user's words, or to tidy those that there are."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from pam_core.exporter_kit import Contents, FolderExporter, OutputFile
from pam_core.inference.digest import digest_parts
from pam_core.inference.known import cleanup_parts
from pam_core.inference.requests import USUAL_PART_CHARS
from pam_schemas.catalogue import ExporterInfo

_HOW_TO_ASK = (
    "Paste or attach each part in a new chat with any assistant. Save each answer as a text file, "
    "and send those with the bundle to `extract`."
)


def _files(
    name: str, parts: Callable[[Contents, int], Iterable[str]], contents: Contents
) -> Iterator[OutputFile]:
    for number, part in enumerate(parts(contents, contents.max_chars or USUAL_PART_CHARS), 1):
        yield OutputFile(f"{name}-{number:03}.txt", part.encode())


DIGEST = FolderExporter(
    info=ExporterInfo(
        to="digest",
        name="Digest for finding memories",
        result="A ZIP or folder of `digest-001.txt` and so on, each of at most `max_chars`.",
        keeps="The current memories, each chat's date and title, the user's messages from `since` "
        "on, and a request to an assistant.",
        lacks="Replies, code blocks, repeats, group chats, attachments and secrets. Of a message "
        "of more than 2,000 characters, only the ends and passages about its writer stay.",
        how_to_import=_HOW_TO_ASK,
        tried=True,
        evidence="A Claude model answered the digest of a made-up history in two languages.",
    ),
    file_name="digest.zip",
    files=partial(_files, "digest", partial(digest_parts, tidies=True)),
)
CLEANUP = FolderExporter(
    info=ExporterInfo(
        to="cleanup",
        name="Request for tidying memories",
        result="A ZIP or folder of `cleanup-001.txt` and so on, each of at most `max_chars`.",
        keeps="The current memories with their ids and dates, and a request to an assistant.",
        lacks="Chats, retired memories and secrets.",
        how_to_import=_HOW_TO_ASK,
        tried=True,
        evidence="A Claude model answered it for a made-up history in two languages.",
    ),
    file_name="cleanup.zip",
    files=partial(_files, "cleanup", cleanup_parts),
)
