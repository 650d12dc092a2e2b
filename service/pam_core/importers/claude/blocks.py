"""Reads the blocks of a message's `content`, and the published artifacts that they point to.

Each artifact has a folder, with `artifact.json` and the files of every version.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

import msgspec

from pam_core.importer_kit import Export, File, Turn
from pam_core.importer_kit.fields import Fields, leftovers, peek, pruned, take
from pam_core.importer_kit.warnings import TEXT_TRUNCATED
from pam_core.importers.claude.turns import Turns, document
from pam_core.sources import Member
from pam_schemas.documents import Citation, ContentPart, ToolCall

_PATH = re.compile(r"(?:^|/)artifacts/([^/]+)/(versions/.+|page\.md)$")
# The field of a tool's input that holds a whole document.
_DOCUMENT_FIELDS = {"artifacts": "content", "create_file": "file_text", "write_file": "content"}
_FILE_ITEMS = ("image", "local_resource")


def is_artifact_file(member: Member) -> bool:
    return _PATH.search(member.path) is not None


class Artifacts:
    def __init__(self, export: Export, descriptions: list[Member]) -> None:
        self._export = export
        self._owners: dict[str, str | None] = {}
        # By artifact and version.
        self._titles: dict[tuple[str, str], str] = {}
        for record in export.records(*descriptions, kind="artifacts"):
            artifact_id = export.place.member.folder.rpartition("/")[2] or peek.text(record, "id")
            self._owners[artifact_id] = take.id(record, "owner_account")
            for version in peek.objects(record, "versions"):
                self._titles[artifact_id, peek.text(version, "id")] = peek.text(version, "title")
        # One artifact can span two ZIPs.
        self._files: defaultdict[str, list[File]] = defaultdict(list)
        for member in sorted(export.members, key=lambda member: member.path):
            if not (found := _PATH.search(member.path)):
                continue
            if "/artifact-type/" in found[2] or found[2].endswith(".files.json"):
                export.skip("attachments", "it is the provider's own part of an artifact")
            else:
                self._files[found[1]].append(self._file(member, found[1], found[2]))

    def of(self, artifact_id: str) -> list[File]:
        self._export.mark(artifact_id)
        return self._files.get(artifact_id) or [self._absent(artifact_id)]

    def files(self) -> Iterator[File]:
        for artifact_id in sorted(self._files):
            yield from self._files[artifact_id]
        absent = self._owners.keys() - self._files.keys() - self._export.marked
        yield from map(self._absent, sorted(absent))

    def _absent(self, artifact_id: str) -> File:
        return File(provider_id=artifact_id, account=self._owners.get(artifact_id))

    def _file(self, member: Member, artifact_id: str, path: str) -> File:
        version, _, inner_path = path.removeprefix("versions/").partition("/")
        version_id, _, suffix = version.rpartition(".")
        title = self._titles.get((artifact_id, version_id))
        return File(
            name=inner_path or (f"{title}.{suffix}" if title else member.name),
            member=member,
            provider_id=f"{artifact_id}/{path}",
            account=self._owners.get(artifact_id),
        )


def call_turn(call: Fields) -> Turn:
    """A call to a tool. A document that it writes, or its new wording, becomes the content."""
    name, call_id = take.text(call, "name"), take.id(call, "id")
    arguments = take.object(call, "input")
    text = take.text(arguments, _DOCUMENT_FIELDS.get(name, "file_text"))
    if text:
        # A second copy for the screen, often cut short.
        peek.object(call, "display_content").pop("json_block", None)
    text = text or peek.text(arguments, "new_str")
    return Turn(
        "assistant",
        parts=[document(text, arguments)] if text else None,
        citations=_report_sources(arguments),
        tool_calls=[ToolCall(name, call_id, arguments or take.text(call, "input") or None)],
        raw=leftovers(call),
    )


def _report_sources(arguments: Fields) -> list[Citation]:
    """The list stays in the call, where it ties each source to a place in the report."""
    titles: dict[str, str] = {}
    for entry in peek.objects(arguments, "md_citations"):
        # The entry's own title names only the site.
        pages = [(entry, peek.text(peek.object(entry, "metadata"), "preview_title"))]
        pages += [(source, peek.text(source, "title")) for source in peek.objects(entry, "sources")]
        for page, title in [*pages, (entry, peek.text(entry, "title"))]:
            if url := peek.text(page, "url"):
                titles[url] = titles.get(url) or title
    return [Citation(title, url) for url, title in titles.items()]


def say_unknown(block: Fields, turns: Turns, export: Export) -> None:
    kind = take.text(block, "type")
    turns.say(take.unknown(block, kind, export))
    turns.note({"type": kind, **block})


class BlockReader:
    """Reads the blocks of one conversation, in which later ones refer to earlier ones."""

    def __init__(self, export: Export, artifacts: Artifacts) -> None:
        self._export = export
        self._artifacts = artifacts
        self._page_titles: dict[str, str] = {}
        self._tool_names: dict[str, str] = {}
        self._linked_artifacts: set[str] = set()

    def read(self, block: Fields, turns: Turns) -> None:
        if block.get("cut_off") is True or block.get("truncated") is True:
            self._export.warn(TEXT_TRUNCATED)
        match block.get("type"):
            case "text":
                citations = [self._citation(entry) for entry in peek.objects(block, "citations")]
                turns.say(take.text(block, "text"), citations)
                turns.note(block)
            case "thinking":
                text = take.text(block, "thinking") or take.prose(block)
                turns.add(Turn("assistant", text, thought=True, raw=pruned(block)))
            case "tool_use":
                self._tool_names[peek.text(block, "id")] = peek.text(block, "name")
                files = self._published(block)
                turns.add(msgspec.structs.replace(call_turn(block), files=files))
            case "tool_result":
                turns.add(self._result(block))
            case "injected_prompt_block":
                turns.add(Turn("system", take.text(block, "prompt"), raw=leftovers(block)))
            case "voice_note":
                pieces = take.text(block, "title"), take.text(block, "text")
                turns.say("\n\n".join(filter(None, pieces)))
                turns.note(block)
            case "token_budget" | "flag":  # A flag is a banner of the site, beside the reply.
                turns.note(block)
            case _:
                say_unknown(block, turns, self._export)

    def _citation(self, entry: Fields) -> Citation:
        url = peek.text(peek.object(entry, "details"), "url") or peek.text(entry, "url")
        title = peek.text(entry, "title") or self._page_titles.get(url)
        return Citation(title, url, take.text(entry, "snippet"))

    def _result(self, block: Fields) -> Turn:
        files = self._published(block)
        items = peek.objects(block, "content")
        files += [_file(item) for item in items if item.get("type") in _FILE_ITEMS]
        citations = [self._page(item) for item in items if item.get("type") == "knowledge"]
        texts = [take.text(block, "content"), *take.texts(block, "content")]
        texts += map(_take_item_text, items)
        turn = Turn("tool", "\n\n".join(filter(None, texts)), files=files, citations=citations)
        # In place of a large result, the text has a stub.
        data = peek.object(block, "structured_content")
        if data and "artifact_id" not in data:
            spelt = msgspec.json.encode(data).decode()
            if len(spelt) > len(turn.text):
                turn.parts = [ContentPart("code", spelt, "json")]
                del block["structured_content"]
        block["name"] = block.get("name") or self._tool_names.get(peek.text(block, "tool_use_id"))
        turn.raw = pruned(block)
        return turn

    def _page(self, item: Fields) -> Citation:
        title, url = take.text(item, "title"), take.text(item, "url")
        self._page_titles[url] = title
        return Citation(title, url)

    def _published(self, block: Fields) -> list[File]:
        """The files of the artifact that a block points to, where the chat first does so."""
        artifact_id = peek.text(
            peek.object(block, "structured_content"), "artifact_id"
        ) or peek.text(peek.object(block, "display_content"), "published_artifact_id")
        if not artifact_id or artifact_id in self._linked_artifacts:
            return []
        self._linked_artifacts.add(artifact_id)
        return list(self._artifacts.of(artifact_id))


def _file(item: Fields) -> File:
    name = take.text(item, "name") or peek.text(item, "file_path").rpartition("/")[2]
    is_image = item["type"] == "image"
    return File(
        name=name, provider_id=take.id(item, "file_uuid"), type="image" if is_image else None
    )


def _take_item_text(item: Fields) -> str:
    known = item.get("type") in ("text", "knowledge", "image_gallery", *_FILE_ITEMS)
    return take.text(item, "text") if known else take.prose(item, under_any_name=True)
