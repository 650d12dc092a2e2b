"""The knowledge graph of MCP's reference memory server: an entity for the user and each memory."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from pam_core.exporter_kit import JSON_LINES, Contents, RecordExporter
from pam_core.model import Json
from pam_schemas.catalogue import ExporterInfo

# What the server's suggested system prompt calls the user.
_USER = "default_user"
_LONGEST_NAME = 60


def records(contents: Contents) -> Iterator[bytes]:
    names: dict[str, str] = {}
    uses = Counter([_USER])
    for memory in contents.memories():
        if not names:
            yield _entity(_USER, "person", [])
        name = names[memory["id"]] = _free_name(memory, uses)
        kind = memory.get("custom_type") or memory["type"]
        summary = memory.get("summary")
        # A name that no observation repeats would be read back as the memory's subject.
        more = [summary] if summary and summary.strip() and summary != memory["content"] else []
        yield _entity(name, kind, [memory["content"], *more])
        yield _relation(_USER, name, f"has_{kind}")
        contents.wrote("memories")
    for relation in contents.bundle.items("relations"):
        if relation["from"] in names and relation["to"] in names:
            yield _relation(names[relation["from"]], names[relation["to"]], relation["type"])
            contents.wrote("relations")
        else:
            contents.skip("relations", "a memory that they link is not exported")


def _free_name(memory: Json, uses: Counter[str]) -> str:
    """The server finds an entity by its name, and does not check that names differ."""
    words = " ".join((memory.get("summary") or "").split() or memory["content"][:1000].split())
    wish = name = words if len(words) <= _LONGEST_NAME else f"{words[:_LONGEST_NAME].rstrip()}…"
    while name in uses or not name:
        uses[wish] += 1
        name = f"{wish} ({uses[wish]})"
    uses[name] += 1
    return name


def _entity(name: str, kind: str, observations: list[str]) -> bytes:
    entity = {"type": "entity", "name": name, "entityType": kind, "observations": observations}
    return msgspec.json.encode(entity)


def _relation(start: str, end: str, kind: str) -> bytes:
    return msgspec.json.encode({"type": "relation", "from": start, "to": end, "relationType": kind})


EXPORTER = RecordExporter(
    info=ExporterInfo(
        to="mcp-memory",
        name="MCP memory server",
        result="One JSON Lines file of entities and relations.",
        keeps=f"Each memory as an entity that is linked to `{_USER}`, and the memories' relations.",
        lacks="Conversations, attachments, and the memories' tags, times, status and origins.",
        how_to_import=(
            "Set `MEMORY_FILE_PATH` to the file's absolute path where your MCP client starts "
            "`@modelcontextprotocol/server-memory`. The file replaces any existing graph, "
            "and the server writes to it."
        ),
        tried=True,
        evidence="Version 2026.8.31 of the server reads and searches the graph in every CI run.",
    ),
    file_name="memory.jsonl",
    framing=JSON_LINES,
    records=records,
    can_split=False,
)
