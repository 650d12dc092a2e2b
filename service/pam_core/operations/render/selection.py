"""Which memories matter most to an assistant."""

from collections.abc import Iterable

from pam_core.documents.lenient_reading import Json
from pam_core.documents.spooled import SpooledList
from pam_core.editing.items import block, text
from pam_core.exporter_kit.memories import HEADINGS
from pam_core.redaction import Redactor
from pam_core.sources.scratch import Scratch
from pam_core.spec.instants import parse_instant

_TYPE_RANKS = {memory_type: rank for rank, memory_type in enumerate(HEADINGS)}
_UNSTATED_CONFIDENCE = 0.75


def most_useful_first(memories: Iterable[Json], secrets: Redactor, scratch: Scratch) -> SpooledList:
    """Gives the type and the text of each. Keys are hidden, since a provider will get the text."""
    chosen, times, ranks = SpooledList.of((), scratch), [], []
    for memory in memories:
        kind = memory["type"]
        chosen.append((kind, secrets.redact(_with_project(memory))))
        times.append(_last_touched(memory))
        ranks.append((kind != "instruction", -_confidence(memory), _TYPE_RANKS[kind]))
    order = sorted(range(len(chosen)), key=times.__getitem__, reverse=True)
    order.sort(key=ranks.__getitem__)
    return SpooledList(chosen.encoded.select(order))


def _with_project(memory: Json) -> str:
    """Without its project's name, an instruction for one project would read as one for all."""
    source = block(block(memory, "metadata"), "raw_metadata")
    # Claude's projects are objects and Grok's are names. Claude Code's are paths, and stay private.
    is_grok = memory["provenance"]["platform"] == "grok"
    written = text(source, "project") if is_grok else text(block(source, "project"), "name")
    name = " ".join(written.split())
    content: str = memory["content"]
    return f'In the project "{name}": {content}' if name else content


def _confidence(memory: Json) -> float:
    confidence = memory.get("confidence", {})
    return float(confidence.get("current", confidence.get("initial", _UNSTATED_CONFIDENCE)))


def _last_touched(memory: Json) -> tuple[object, ...]:
    temporal, confidence = memory["temporal"], memory.get("confidence", {})
    times = temporal["created_at"], temporal.get("updated_at"), confidence.get("last_reinforced")
    return max(filter(None, map(parse_instant, times)))
