"""Declares what the operations warn of. Validation and the importers declare their own rules."""

from pam_core.reporting.rules import Rule

NOTHING_EXPORTED = Rule(
    "nothing-exported",
    "warning",
    summary="The input has nothing that this destination holds.",
    hint="If you gave `since`, give an earlier day. `to=markdown` writes both chats and memories.",
)
FILE_TOO_LARGE = Rule(
    "file-too-large",
    "warning",
    summary="A file of the result is larger than its destination takes, or than `max_bytes`.",
    hint="Export again with `max_bytes`, and import the numbered files one by one.",
)
SECRETS_EXPORTED = Rule(
    "secrets-exported",
    "warning",
    summary="The result holds keys or passwords. The JSON report lists their places.",
    hint="Before you pass it on, export again with `redact=secrets`.",
)
SECRETS_HIDDEN = Rule(
    "secrets-hidden",
    "warning",
    summary="Keys or passwords in the memories are replaced with [REDACTED] in the text.",
    hint="The input still has them. To remove them there, run `filter` with `redact=secrets`.",
)
FILTER_UNKNOWN = Rule(
    "filter-unknown",
    "warning",
    summary="A value of `drop`, `keep` or `platforms` names nothing in the input.",
    hint="Check the spelling. `memories` and `search` show ids, and the JSON report lists these "
    "values in `filter.unknown`.",
)
DROPPED_WORDS_REMAIN = Rule(
    "dropped-words-remain",
    "warning",
    summary="One of your own messages, or a kept memory, says what a dropped memory said.",
    hint="Drop those chats and memories too, or redact the words. The JSON report lists them all.",
)
ATTACHMENTS_UNSEARCHED = Rule(
    "attachments-unsearched",
    "warning",
    summary="Files that are not text, such as pictures and PDFs, were kept without being searched.",
    hint="Open those files, and remove the private ones with `drop`. The JSON report lists them.",
)
NOT_REDACTED = Rule(
    "not-redacted",
    "warning",
    summary="A message was redacted in one input, but the result also has its original text.",
    hint="Run it again with all the `redact_words` that were used before.",
)
SIGNATURE_ENDED = Rule(
    "signature-removed",
    "note",
    summary="The input's signature does not hold for the result, and was removed.",
    hint="Sign the result if it needs a signature.",
)
NOT_PORTABLE = Rule(
    "path-not-portable",
    "note",
    summary="A file was renamed, since its path could not be unpacked on every system.",
    hint="Nothing needs doing: the references in the bundle name the new path.",
)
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
