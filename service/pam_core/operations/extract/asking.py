"""Asks the operator's model about each part of a digest. A part that fails costs that part."""

from collections.abc import Callable

from pam_core.errors import ModelContextTooSmall, ModelUnavailable, PamError
from pam_core.inference.warnings import MODEL_CONTEXT, MODEL_PARTS_FAILED
from pam_core.operations.extract.client import ChatClient, Refused
from pam_core.reporting.rules import Fault
from pam_core.runtime import Model
from pam_schemas.progress import Progress

_MOST_FAILURES_IN_A_ROW = 3


def ask_model(
    model: Model, parts: list[str], on_progress: Callable[[Progress], None]
) -> tuple[list[str], list[Fault]]:
    """The answers that came, and the warnings. With none at all, it raises the cause."""
    client, answers, cut, failures = ChatClient(model), list[str](), 0, 0
    failure: PamError | None = None
    done, total = 0, sum(map(len, parts))
    for part in parts:
        on_progress(Progress("asking the model", done, total))
        done += len(part)
        try:
            answer = client.complete(part)
        except (ModelUnavailable, ModelContextTooSmall) as error:
            failure, failures = error, failures + 1
            if isinstance(error, Refused) or failures == _MOST_FAILURES_IN_A_ROW:
                break
        else:
            answers.append(answer.text)
            cut, failures = cut + answer.was_cut, 0
    client.close()
    faults = []
    if failure and not answers:
        raise failure
    if failure:
        missing = f"The model answered {len(answers):,} of {len(parts):,} parts."
        faults.append(MODEL_PARTS_FAILED.at(message=f"{missing} {failure}"))
    if cut:
        message = f"The model's context ran out for {cut:,} of {len(parts):,} parts."
        faults.append(MODEL_CONTEXT.at(message=message))
    return answers, faults
