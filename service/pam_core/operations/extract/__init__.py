"""Extract: a bundle whose memories a model has added to and tidied, as far as our checks agree."""

from contextlib import closing

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.saving import save
from pam_core.exporter_kit import Contents
from pam_core.inference.answers import answer_in, as_line, read_answer
from pam_core.inference.digest import digest_parts
from pam_core.inference.known import cleanup_parts
from pam_core.inference.requests import NO_CHANGES
from pam_core.inference.user_words import user_messages
from pam_core.inference.verifier import judge
from pam_core.operations import Task
from pam_core.redaction import SECRETS
from pam_core.reporting.findings import with_findings
from pam_core.reporting.rules import Fault, encodable
from pam_core.reporting.warnings import NOTHING_PROPOSED, SIGNATURE_ENDED
from pam_core.runtime import Model
from pam_core.spec.instants import Period, in_utc, latest, utc_now
from pam_schemas.extraction import Extraction, RefusedLine
from pam_schemas.options import ExtractOptions
from pam_schemas.report import Report

_MOST_LISTED = 10_000
_LONGEST_SHOWN = 1000


def run(task: Task[ExtractOptions]) -> Report:
    account, faults = Extraction(0, 0, {}, len(task.answers)), list[Fault]()
    if task.answers:
        _apply(task, task.answers, account)
        faults += [NOTHING_PROPOSED.at(file=name) for name, text in task.answers if _is_idle(text)]
    else:
        assert task.runtime.model is not None
        faults += _ask(task, task.runtime.model, account)
    # Where an answer is missing, cut or useless, its chats must be read again.
    account.next_since = {} if faults else _newest_days(task.bundle)
    report = save(task.bundle, task.output, task.signer)
    if task.bundle.has_lost_signature:
        faults.append(SIGNATURE_ENDED.at())
    report = with_findings(report, faults)
    report.extraction = account
    return report


def _ask(task: Task[ExtractOptions], model: Model, account: Extraction) -> list[Fault]:
    """Ask about the chats, and then about the memories that have come of them."""
    from pam_core.operations.extract.asking import Asker  # The HTTP client loads slowly.

    def size_of(text: str) -> int:
        """Bytes follow a text's tokens more closely than characters do."""
        return len(text.encode())

    contents = Contents(task.bundle, "reading", since=task.options.since)
    parts = list(digest_parts(contents, model.part_chars, size_of))
    with closing(Asker(model, task.runtime.on_progress)) as asker:
        answers = asker.ask("digest", parts)
        account.model, account.parts = model.name, len(parts)
        account.parts_failed = len(parts) - len(answers)
        accepted = _apply(task, answers, account)
        parts = list(cleanup_parts(contents, model.part_chars, size_of))
        accepted += _apply(task, asker.ask("cleanup", parts), account)
    account.answer = "".join(accepted) if task.options.explain else None
    is_idle = answers and all(_is_idle(text) for _, text in answers)
    return asker.faults + ([NOTHING_PROPOSED.at()] if is_idle else [])


def _apply(
    task: Task[ExtractOptions], answers: list[tuple[str, str]], account: Extraction
) -> list[str]:
    """Add to the account, and give the lines that a replay would need."""
    lines = [(name, line) for name, text in answers for line in read_answer(text)]
    messages = user_messages(task.bundle, Period.between(task.options.since, None))
    judged = judge(task.bundle, task.redactor, [line.claim for _, line in lines], messages)
    account.proposed += len(lines)
    account.accepted += judged.rejections.count(None)
    account.added += judged.added
    account.retired += judged.retired
    accepted = []
    for (name, line), reason in zip(lines, judged.rejections, strict=True):
        if reason in (None, "duplicate"):  # which may have added a quote
            accepted.append(as_line(line.claim))
        if reason:
            account.rejected[reason] = account.rejected.get(reason, 0) + 1
        if reason and len(account.refused) < _MOST_LISTED:
            account.refused.append(refused := RefusedLine(name, line.number, reason))
            if task.options.explain:
                text = task.redactor.redact(SECRETS.redact(encodable(line.text)))
                refused.text = text[:_LONGEST_SHOWN]
    return accepted


def _is_idle(answer: str) -> bool:
    says_so = NO_CHANGES in answer[slice(*answer_in(answer))].upper()
    return not (says_so or any(line.claim for line in read_answer(answer)))


def _newest_days(bundle: Bundle) -> dict[str, str]:
    days: dict[str, str] = {}
    for head in (outline.head for outline in bundle.outlines().values()):
        platform, time = head["provider"]["name"], latest(head["temporal"].values())
        day = min(in_utc(time) or "", utc_now())[:10]
        days[platform] = max(day, days.get(platform, day))
    return dict(sorted(days.items()))
