"""Extract: a bundle with the memories that a model inferred and the user's words bear out."""

from collections import Counter

from pam_core.bundles.saving import save
from pam_core.editing.warnings import SIGNATURE_ENDED
from pam_core.exporter_kit import Contents
from pam_core.inference.answers import Proposal, read_answer
from pam_core.inference.digest import digest_parts
from pam_core.inference.locating import user_messages
from pam_core.inference.verifier import Verifier
from pam_core.inference.warnings import NOTHING_PROPOSED
from pam_core.operations import Task
from pam_core.operations.extract.asking import ask_model
from pam_core.reporting.findings import with_findings
from pam_core.reporting.rules import Fault
from pam_schemas.extraction import Extraction
from pam_schemas.options import ExtractOptions
from pam_schemas.report import Report


def run(task: Task[ExtractOptions]) -> Report:
    verifier, contents = (
        Verifier(task.bundle, task.redaction.redactor),
        Contents(task.bundle, "reading"),
    )
    account = Extraction(0, 0, {}, len(task.answers))
    proposals: list[Proposal | None] = []
    faults: list[Fault] = []
    for name, text in task.answers:
        proposals += (read := list(read_answer(text)))
        faults += [] if any(read) else [NOTHING_PROPOSED.at(file=name)]
    if not task.answers:
        model = task.runtime.model
        assert model is not None
        parts = list(digest_parts(contents, model.part_chars, lambda text: len(text.encode())))
        answers, faults = ask_model(model, parts, task.runtime.on_progress)
        account.model, account.parts = model.name, len(parts)
        account.parts_failed = len(parts) - len(answers)
        proposals = [proposal for answer in answers for proposal in read_answer(answer)]
        faults += [NOTHING_PROPOSED.at()] if parts and not any(proposals) else []
    verdicts = verifier.judge(proposals, user_messages(contents.conversations()))
    rejected = Counter(verdict.rejection for verdict in verdicts)
    account.proposed, account.accepted = len(proposals), rejected.pop(None, 0)
    account.rejected = {str(reason): count for reason, count in rejected.items()}
    was_signed = task.bundle.store.get("signature")
    report, _ = save(task.bundle, task.output, task.signer)
    faults += (
        [SIGNATURE_ENDED.at()] if was_signed and not task.bundle.store.get("signature") else []
    )
    report = with_findings(report, faults)
    report.extraction = account
    return report
