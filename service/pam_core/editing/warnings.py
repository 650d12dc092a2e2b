"""What filtering, and merging a filtered bundle, tell about their result."""

from pam_core.reporting.rules import Rule

FILTER_UNKNOWN = Rule(
    "filter-unknown",
    "warning",
    summary="A value of `drop`, `keep` or `platforms` names nothing in the input.",
    hint="The report's `filter.unknown` lists them. Take ids from `search` or from the store.",
)
DROPPED_WORDS_REMAIN = Rule(
    "dropped-words-remain",
    "warning",
    summary="One of your own messages, or a kept memory, says what a dropped memory said.",
    hint="Drop those too, or redact the words. The report's `conversations_with_dropped_words` "
    "and `memories_with_dropped_words` list them.",
)
ATTACHMENTS_UNSEARCHED = Rule(
    "attachments-unsearched",
    "warning",
    summary="Files that are not text, such as pictures and PDFs, were kept without being searched.",
    hint="Look through the report's `filter.unsearched_attachments`, and `drop` what is private.",
)
NOT_REDACTED = Rule(
    "not-redacted",
    "warning",
    summary="One input has a message redacted, and the result also has that message as it was.",
    hint="Run it again with all the `redact_words` that were used before.",
)
SIGNATURE_ENDED = Rule(
    "signature-removed",
    "note",
    summary="The input's signature does not hold for the result, and was removed.",
    hint="Sign the result if it needs a signature.",
)
