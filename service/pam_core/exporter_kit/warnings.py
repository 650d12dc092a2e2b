"""Declares the warnings about an export's result."""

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
