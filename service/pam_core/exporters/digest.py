"""The user's own words, for an assistant to find memories in."""

from collections.abc import Iterator

from pam_core.exporter_kit import Contents, FolderExporter, OutputFile
from pam_core.inference.digest import digest_parts
from pam_core.inference.requests import USUAL_PART_CHARS
from pam_schemas.catalogue import ExporterInfo


def files(contents: Contents) -> Iterator[OutputFile]:
    for number, part in enumerate(
        digest_parts(contents, contents.max_chars or USUAL_PART_CHARS, tidies=True), 1
    ):
        yield OutputFile(f"digest-{number:03}.txt", part.encode())


EXPORTER = FolderExporter(
    info=ExporterInfo(
        to="digest",
        name="Digest for finding memories",
        result="A ZIP or folder of `digest-001.txt` and so on, each of at most `max_chars`.",
        keeps="The current memories, each chat's date and title, the user's messages from `since` "
        "on, and a request to an assistant.",
        lacks="Replies, code blocks, repeats, group chats, attachments and secrets. Of a message "
        "of more than 2,000 characters, only the ends and passages about its writer stay.",
        how_to_import="Paste or attach each part in a new chat with any assistant. Save each "
        "answer as a text file, and send those with the bundle to `extract`.",
        tried=True,
        evidence="A Claude model answered the digest of a made-up history in two languages.",
    ),
    file_name="digest.zip",
    files=files,
)
