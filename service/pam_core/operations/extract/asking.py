"""Asks the operator's model about each part of a request. A part that fails costs that part."""

from collections.abc import Callable

from pam_core.errors import ModelContextTooSmall, ModelUnavailable, PamError
from pam_core.operations.extract.client import ChatClient, Refused
from pam_core.reporting.rules import Fault
from pam_core.reporting.warnings import MODEL_CONTEXT, MODEL_PARTS_FAILED
from pam_core.runtime import Model
from pam_schemas.progress import Progress

_MOST_FAILURES_IN_A_ROW = 3


class Asker:
    def __init__(self, model: Model, on_progress: Callable[[Progress], None]) -> None:
        self.faults: list[Fault] = []
        self._client, self._on_progress = ChatClient(model), on_progress
        self._has_answered = self._has_given_up = False

    def close(self) -> None:
        self._client.close()

    def ask(self, request: str, parts: list[str]) -> list[tuple[str, str]]:
        """Give each answer with its name. If none at all has come, raise the cause."""
        answers, cut, failures = list[tuple[str, str]](), 0, 0
        failure: PamError | None = None
        phase = "asking the model" if request == "digest" else "tidying the memories"
        done, total = 0, sum(map(len, parts))
        for number, part in enumerate(parts, 1):
            if self._has_given_up:
                break
            self._on_progress(Progress(phase, done, total))
            done += len(part)
            try:
                answer = self._client.complete(part)
            except (ModelUnavailable, ModelContextTooSmall) as error:
                failure, failures = error, failures + 1
                self._has_given_up = (
                    isinstance(error, Refused) or failures == _MOST_FAILURES_IN_A_ROW
                )
            else:
                answers.append((f"{request}-{number:03}", answer.text))
                cut, failures, self._has_answered = cut + answer.was_cut, 0, True
        if failure and not self._has_answered:
            raise failure
        of_all = f"of {len(parts):,} parts of the {request}."
        if len(answers) < len(parts):
            message = f"The model answered {len(answers):,} {of_all} {failure or ''}"
            self.faults.append(MODEL_PARTS_FAILED.at(message=message.strip()))
        if cut:
            message = f"The model's context ran out for {cut:,} {of_all}"
            self.faults.append(MODEL_CONTEXT.at(message=message))
        return answers
