"""Render: the memories that are current and exportable, as text for an assistant."""

import sys
from collections import Counter

from pam_core.bundles.saving import verdict_on
from pam_core.exporter_kit.memories import NO_LONGER_VALID, NOT_YET_VALID, may_leave
from pam_core.operations import Task
from pam_core.operations.render.fitting import first_to_fit, fit
from pam_core.operations.render.selection import counting_repeats, most_useful_first
from pam_core.operations.render.styles import STYLES
from pam_core.redaction import Redactor
from pam_core.reporting.findings import with_findings
from pam_core.reporting.warnings import SECRETS_HIDDEN
from pam_core.sources.spool import Spool
from pam_core.validation.rules.embeddings import REF as EMBEDDING_REF
from pam_schemas.conversion import SkipReason
from pam_schemas.options import RenderOptions
from pam_schemas.rendering import Rendering

_NONE = "There are no memories to pass on."
_OTHER_TYPES = "There are some of other types: leave out `types` to get them."
_HOW_TO_GET_SOME = (
    "Most exports hold only chats. Ask your old assistant to list all that it remembers about you, "
    "save its answer as a text file, and send that file with `text_provider` set to the "
    "assistant's name. To find memories in the chats, use `extract`; to move the chats "
    "themselves, `export`."
)


def run(task: Task[RenderOptions]) -> Rendering:
    options, bundle, texts = task.options, task.bundle, Spool(task.source.scratch)
    style, room = STYLES[options.target], options.max_chars or sys.maxsize
    withheld: Counter[str] = Counter()
    # The text goes to a provider, often without anyone reading it.
    secrets = Redactor(["secrets"], limits=task.runtime.limits)
    every = counting_repeats(bundle.memories(), repeats := Counter[str]())
    wanted = (m for m in every if not options.types or m["type"] in options.types)
    memories = may_leave(wanted, withheld)
    items = most_useful_first(
        memories, repeats, lambda text: style.item(secrets.redact(text)), texts
    )
    if items:
        # The others are none of the next assistant's business.
        dated = {why: n for why, n in withheld.items() if why in (NOT_YET_VALID, NO_LONGER_VALID)}
        postscript = f"({_left_out(dated)})\n" if dated else ""
        rendering = fit(items, texts, style, room, postscript)
    else:
        has_others = sum(1 for _ in bundle.memories()) > withheld.total()
        next_step = _OTHER_TYPES if has_others else _HOW_TO_GET_SOME
        text = " ".join(filter(None, (_NONE, _left_out(withheld), next_step)))
        rendering = Rendering(first_to_fit(room, f"{text}\n", f"{_NONE}\n"), 0, 0)
    rendering.skip_reasons = [SkipReason("memories", *cause) for cause in withheld.items()]
    report = with_findings(verdict_on(bundle), [SECRETS_HIDDEN.at()] if secrets.counts else [])
    told = (SECRETS_HIDDEN.code, EMBEDDING_REF.code)
    rendering.warnings = [warning for warning in report.warnings if warning.code in told]
    return rendering


def _left_out(counts: dict[str, int]) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
    return f"Left out: {reasons}." if reasons else ""
