"""Declares the warnings of extracting, and that of a conversion without memories."""

from pam_core.reporting.rules import Rule

NO_MEMORIES = Rule(
    "no-memories",
    "note",
    summary="The export holds chats and no memories, as most exports do.",
    hint="Export it with `to=digest`, give that to an assistant, and send the answer with the "
    "bundle to `extract`. Or ask the old assistant what it remembers, and convert that text too.",
)
NOTHING_PROPOSED = Rule(
    "nothing-proposed",
    "warning",
    summary="An answer holds no line that can be read.",
    hint="Each line must be a JSON object, as the request describes it. Ask the assistant again, "
    "and save its whole answer as a text file.",
)
MODEL_PARTS_FAILED = Rule(
    "model-parts-failed",
    "warning",
    summary="The model gave no answer for some of the chats. The other answers are in the result.",
    hint="Run `extract` again on the result. If the time ran out, filter the bundle by date first.",
)
MODEL_CONTEXT = Rule(
    "model-context",
    "warning",
    summary="The model's context ran out, so it missed some of a part or cut its answer short.",
    hint="Have the operator lower PAM_MODEL_PART_CHARS, or raise the model's context length.",
)
