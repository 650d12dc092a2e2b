"""Decides which importers run on which files, and which of those make one export."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product, takewhile

from pam_core.errors import ExportUnrecognised
from pam_core.importer_kit import Importer, Sample
from pam_core.importer_kit.log import ConversionLog
from pam_core.importers import IMPORTERS, PASTED_TEXT
from pam_core.operations.convert.detection import Claims, Detection
from pam_core.sources import Member, Origin
from pam_schemas.options import ConvertOptions

_TEXT_NAMES = (".txt", ".md")
_NAMED_LIKE_MEMORIES = re.compile(r"(\w+[ _-])?memor(y|ies)([ _-]\w+)?\.(txt|md)", re.IGNORECASE)
# What a browser adds to a second download, the number of a first shard, and the extension.
_INCIDENTAL = re.compile(r"( \(\d+\))?([-_]0+)?( \(\d+\))?\.\w+$")
_PART_NUMBER = re.compile(r"[-_](0\d\d+)( \(\d+\))?(\.zip|\.tgz|\.tar\.gz)?(/|$)")


@dataclass(frozen=True)
class Assignment:
    importer: Importer
    platform: str
    claims: Claims
    # The version that the caller asked for.
    pinned: str | None

    def version_of(self, member: Member) -> str:
        kind = self.claims.get(member)
        return (kind and kind.generation and kind.generation.version) or self._usual_version

    @cached_property
    def _usual_version(self) -> str:
        """Files count as this when they look the same in every generation."""
        generations, seen = self.importer.generations, {k.generation for k in self.claims.values()}
        likely = [g for g in generations if g in seen or g.version == self.pinned]
        return (likely or generations)[-1].version

    def narrowed(self, files: list[Member]) -> "Assignment":
        return replace(self, claims={m: self.claims[m] for m in files if m in self.claims})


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
        Assignment(importer, platform, wanted, options.importer)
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


def _wanted(
    importer: Importer, platform: str, claims: Claims, options: ConvertOptions, log: ConversionLog
) -> Claims:
    """Give the claims that `provider` and `importer` allow."""
    # Whoever sends `text_provider` wants the text read, whichever importer is pinned for exports.
    if platform == options.text_provider and not importer.provider:
        return claims
    allowed = options.provider in (None, platform) and (
        options.importer in (None, *(generation.version for generation in importer.generations))
    )
    wanted = {}
    for member, kind in claims.items():
        version = kind.generation.version if kind.generation else None
        if allowed and (not version or options.importer in (None, version)):
            wanted[member] = kind
        elif not kind.companion:
            reader = version or importer.generations[-1].version
            found = f"is from {importer.name} and is read by {reader}"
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


def split_exports(assignment: Assignment, unclaimed: list[Member]) -> list[list[Member]]:
    """The files of each export, in the order of their paths.

    An export has each of its main files once. Where one is repeated, the list is cut between the
    two, at the neighbours whose paths have least in common.
    """
    numbers: dict[Origin, int] = {}
    paths = {member: _whole_path(member, numbers) for member in (*assignment.claims, *unclaimed)}
    files = sorted(paths, key=paths.__getitem__)

    def likeness(position: int) -> int:
        # By characters, since the parts of one export begin alike: takeout-0105-001, -002.
        pairs = zip(paths[files[position - 1]], paths[files[position]], strict=False)
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    def upload_of(position: int) -> str:
        return paths[files[position]].partition("/")[0]

    cuts = [0]
    seen: dict[tuple[str, str], int] = {}
    for position, role in _main_files(files, assignment):
        if (earlier := seen.get(role, -1)) >= cuts[-1]:
            cut = min(range(position, earlier, -1), key=likeness)
            if not assignment.importer.unites_copies or upload_of(cut - 1) != upload_of(cut):
                cuts.append(cut)
        seen[role] = position
    return [files[start:end] for start, end in pairwise([*cuts, len(files)])]


def _main_files(
    files: list[Member], assignment: Assignment
) -> Iterator[tuple[int, tuple[str, str]]]:
    """Give the files that hold conversations, each with its name and the number of its part."""
    for position, member in enumerate(files):
        if (kind := assignment.claims.get(member)) and kind.generation:
            part = _PART_NUMBER.search(f"{member.origin.path}/{member.folder}")
            number = part[1].lstrip("0") if part else ""
            yield position, (_INCIDENTAL.sub("", member.name), number)


def _whole_path(member: Member, numbers: dict[Origin, int]) -> str:
    """Two archives may have one name, so each gets a number too."""
    path, origin = member.path, member.origin
    while not origin.loose:
        path = (
            f"{origin.name}\0{numbers.setdefault(origin, len(numbers))}/{path}"
            if origin.name
            else path
        )
        if origin.parent is None:
            break
        origin = origin.parent
    return path
