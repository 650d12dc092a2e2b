"""Each family of rules has a module here. They all share the rule below."""

from pam_core.reporting.rules import Rule

SKIPPED = Rule(
    "check-skipped",
    "note",
    summary="A check could not run, or was not asked for.",
    hint="Mend the errors in this file, and validate it again.",
)
