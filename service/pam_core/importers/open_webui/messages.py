"""One message of Open WebUI, with its files and sources."""

from collections.abc import Iterator

from pam_core.importer_kit import Export, File, Turn
from pam_core.importer_kit.content import (
    attach_pictures_in_text,
    file_at,
    pruned,
    take_prose,
    take_role,
)
from pam_core.importer_kit.fields import (
    Fields,
    object_at,
    objects_at,
    take_text,
    take_texts,
    text_at,
)
from pam_core.importers.open_webui.files import take_extracted_text, take_file
from pam_core.importers.open_webui.versions import take_versions
from pam_schemas.documents import Citation, Role

_ROLES: dict[str, Role] = {
    "user": "user",
    "assistant": "assistant",
    "system": "system",
    "tool": "tool",
}


def versions_of(message: Fields, export: Export) -> list[list[Turn]]:
    """The turns of each version. The last is the message itself, and has its files and fields."""
    role = take_role(message, "role", _ROLES, export)
    files = [take_file(entry) for entry in objects_at(message, "files")]
    content = take_text(message, "content") or _take_pieces(message, files)
    if role == "assistant":
        versions = take_versions(message, content, export)
    else:
        versions = [[Turn(role, content)]]
    turns = versions[-1]
    if not turns or turns[-1].thought or turns[-1].role != role:
        turns.append(Turn(role, time=turns[-1].time if turns else None))
    model = take_text(message, "model") if role == "assistant" else None
    for turn in (turn for version in versions for turn in version):
        turn.model = model if turn.role == role else None
    main = turns[-1]
    main.files, main.citations = files, list(_take_sources(message))
    main.raw = pruned(message)
    for version in versions:
        attach_pictures_in_text(version)
    return versions


def _take_pieces(message: Fields, files: list[File]) -> str:
    """An imported chat can have `content` in pieces, as OpenAI's API takes it."""
    pieces = objects_at(message, "content")
    for image in (object_at(piece, "image_url") for piece in pieces):
        if file := file_at(text_at(image, "url")):
            del image["url"]
            files.append(file)
    return "\n\n".join(filter(None, take_texts(message, "content") + list(map(take_prose, pieces))))


def _take_sources(message: Fields) -> Iterator[Citation]:
    for entry in objects_at(message, "sources") + objects_at(message, "citations"):
        source = object_at(entry, "source")
        # A cited upload repeats its whole text here.
        whole_text = take_extracted_text(source)
        places = objects_at(entry, "metadata")
        for index, passage in enumerate(take_texts(entry, "document") or [whole_text]):
            place = places[index] if index < len(places) else {}
            origins = (text_at(place, "source"), text_at(source, "url"))
            yield Citation(
                text_at(place, "title") or text_at(place, "name") or text_at(source, "name"),
                next((url for url in origins if url.startswith(("https://", "http://"))), None),
                passage,
            )
