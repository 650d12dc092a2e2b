"""Decides which importers run on which files, given what was detected and the options."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import product

from pam_core.errors import ExportUnrecognised
from pam_core.importer_kit import Importer, Sample
from pam_core.importer_kit.log import ConversionLog
from pam_core.importers import IMPORTERS, PASTED_TEXT
from pam_core.operations.convert.detection import Claims, Detection
from pam_core.sources import Member
from pam_schemas.catalogue import Generation
from pam_schemas.options import ConvertOptions

_TEXT_NAMES = (".txt", ".md")
_NAMED_LIKE_MEMORIES = re.compile(r"(\w+[ _-])?memor(y|ies)([ _-]\w+)?\.(txt|md)", re.IGNORECASE)


@dataclass(frozen=True)
class Assignment:
    importer: Importer
    platform: str
    claims: Claims
    # What files count as when they look the same in every generation.
    usual_generation: Generation

    def generation_of(self, member: Member) -> Generation:
        kind = self.claims.get(member)
        return (kind and kind.generation) or self.usual_generation


def select(detection: Detection, options: ConvertOptions, log: ConversionLog) -> list[Assignment]:
    writer = options.text_provider or options.provider
    _unclaim_notes(detection, writer)
    pasted = pasted_text(detection)
    found = {
        (importer, importer.provider or ""): claims for importer, claims in detection.claims.items()
    }
    found |= _pick_memories(detection, writer, pasted)
    if writer:
        found[PASTED_TEXT, writer] = pasted
    assignments = [
        _assign(importer, platform, wanted, options)
        for (importer, platform), claims in found.items()
        if (wanted := _wanted(importer, platform, claims, options, log))
    ]
    claimed = [member for assignment in assignments for member in assignment.claims]
    log.bytes_total = sum(member.size for member in claimed + detection.stored)
    # By name, so that the order of uploading does not matter.
    return sorted(assignments, key=lambda assignment: assignment.platform)


def _pick_memories(
    detection: Detection, writer: str | None, pasted: Claims
) -> dict[tuple[Importer, str], Claims]:
    """Find the lists and files of memories that no export claims, and take them out of `pasted`."""
    picked: defaultdict[tuple[Importer, str], Claims] = defaultdict(dict)
    unclaimed = set(detection.unclaimed)
    pickers = [(importer, importer.picks) for importer in IMPORTERS if importer.picks]
    for sent, (importer, pick) in product(detection.sent.values(), pickers):
        (kind,) = importer.kinds
        samples = (Sample(member) for member in sent if member in unclaimed)
        for member, platform in pick([s.member for s in samples if kind.matches(s)], sent, writer):
            # A text that is said to be an assistant's answer is split as one.
            is_answer = platform == writer and writer not in importer.platforms
            if not (is_answer and member in pasted and member.name.endswith(_TEXT_NAMES)):
                picked[importer, platform][member] = kind
                unclaimed.remove(member)
                pasted.pop(member, None)
    return picked


def narrowed(assignment: Assignment, files: list[Member], options: ConvertOptions) -> Assignment:
    claims = {member: assignment.claims[member] for member in files if member in assignment.claims}
    return _assign(assignment.importer, assignment.platform, claims, options)


def _assign(
    importer: Importer, platform: str, claims: Claims, options: ConvertOptions
) -> Assignment:
    generations = importer.generations
    seen = {kind.generation for kind in claims.values()}
    likely = [g for g in generations if g in seen or g.version == options.importer]
    return Assignment(importer, platform, claims, (likely or generations)[-1])


def _wanted(
    importer: Importer, platform: str, claims: Claims, options: ConvertOptions, log: ConversionLog
) -> Claims:
    """Give the claims that `provider` and `importer` allow."""
    info = importer.info
    # Whoever sends `text_provider` wants the text read, whichever importer is pinned for exports.
    if platform == options.text_provider and not info.provider:
        return claims
    allowed = options.provider in (None, platform) and (
        options.importer in (None, *(generation.version for generation in info.generations))
    )
    wanted = {}
    for member, kind in claims.items():
        version = kind.generation.version if kind.generation else None
        if allowed and (not version or options.importer in (None, version)):
            wanted[member] = kind
        elif not kind.companion:
            found = f"is from {info.name} and is read by {version or info.generations[-1].version}"
            advice = "Leave out `provider` and `importer` to convert it."
            problem = f"The upload {found}, which is not what was asked for."
            log.advise(ExportUnrecognised(f"{problem} {advice}"))
    return {} if all(kind.companion for kind in wanted.values()) else wanted


def _unclaim_notes(detection: Detection, provider: str | None) -> None:
    """A lone CLAUDE.md is pasted text after all, if it is said to be from another assistant."""
    for importer, claims in list(detection.claims.items()):
        is_other = provider not in (None, importer.provider)
        if is_other and all(member.name.endswith(".md") for member in claims):
            detection.unclaimed += detection.claims.pop(importer)


def pasted_text(detection: Detection) -> Claims:
    """Any text can pass for pasted memories, so it counts only if sent by itself or on purpose."""
    (kind,) = PASTED_TEXT.kinds
    alone = not detection.claims and all(
        member.name.lower().endswith(_TEXT_NAMES) for member in detection.unclaimed
    )
    return {
        member: kind
        for member in detection.unclaimed
        if (member.loose or alone or _NAMED_LIKE_MEMORIES.fullmatch(member.name))
        and kind.matches(Sample(member))
    }
