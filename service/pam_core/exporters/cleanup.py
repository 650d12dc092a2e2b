"""The memories alone, for an assistant to tell which are outdated or repeated."""

from collections.abc import Iterator

from pam_core.exporter_kit import Contents, FolderExporter, OutputFile
from pam_core.inference.known import cleanup_parts
from pam_core.inference.requests import USUAL_PART_CHARS
from pam_schemas.catalogue import ExporterInfo


def files(contents: Contents) -> Iterator[OutputFile]:
    parts = cleanup_parts(contents, contents.max_chars or USUAL_PART_CHARS)
    for number, part in enumerate(parts, 1):
        yield OutputFile(f"cleanup-{number:03}.txt", part.encode())


EXPORTER = FolderExporter(
    info=ExporterInfo(
        to="cleanup",
        name="Request for tidying memories",
        result="A ZIP or folder of `cleanup-001.txt` and so on, each of at most `max_chars`.",
        keeps="The current memories with their ids and dates, and a request to an assistant.",
        lacks="Chats, retired memories and secrets.",
        how_to_import="Paste or attach each part in a new chat with any assistant. Save each "
        "answer as a text file, and send those with the bundle to `extract`.",
        tried=True,
        evidence="A Claude model answered it for a made-up history in two languages.",
    ),
    file_name="cleanup.zip",
    files=files,
)
