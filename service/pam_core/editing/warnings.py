"""Declares the warnings of filtering, and of merging a filtered bundle."""

from pam_core.reporting.rules import Rule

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
