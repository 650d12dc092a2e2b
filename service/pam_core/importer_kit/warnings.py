"""Declares the warnings about input that a conversion could not carry over as it was."""

from functools import partial

from pam_core.reporting.rules import Rule

_warning = partial(Rule, severity="warning")

RECORD_SKIPPED = _warning(
    "record-skipped",
    summary="A record could not be read, and is not in the bundle.",
    hint="The rest was converted. Look at the record in the export, or export again.",
)
CONTENT_UNKNOWN = _warning(
    "content-unknown",
    summary="A message holds a kind of content that the importer does not know.",
    hint="Nothing needs doing. Its text was kept, and its other fields are in raw_metadata.",
)
ATTACHMENT_MISSING = _warning(
    "attachment-missing",
    summary="A message refers to a file that is not in the export.",
    hint="Providers often leave files out. If the export has several parts, send them together.",
)
PART_MISSING = _warning(
    "part-missing",
    summary="The export's manifest lists a part that was not sent.",
    hint="Download every part of the export, and send them together.",
)
TEXT_TRUNCATED = _warning(
    "text-truncated",
    summary="The provider cut a text short in its export.",
    hint="A newer export may hold the whole text.",
)
TEXT_REPAIRED = _warning(
    "text-repaired",
    summary="Text was not valid Unicode, and was mended.",
    hint="Check the text if it matters. Saving the file as UTF-8 avoids a wrong guess.",
)
TIME_GUESSED = _warning(
    "time-guessed",
    summary="A time was missing or unclear in the export, and was inferred.",
    hint="No text was lost, but do not rely on these times.",
)
GROUPING_GUESSED = _warning(
    "grouping-guessed",
    summary="The export does not say which messages belong together, so they were grouped by "
    "time or by position.",
    hint="No text was lost. A newer export may name the conversations.",
)
LINK_REPAIRED = _warning(
    "link-repaired",
    summary="A message's parent is missing or is its own descendant, and the link was mended.",
    hint="No text was lost. The original parent is in the message's raw_metadata.",
)
CONVERSATION_REPEATED = _warning(
    "conversation-repeated",
    summary="Two different conversations have the same id, and both were kept.",
    hint="To combine an older and a newer export, send both to merge.",
)
UPLOAD_UNREAD = _warning(
    "upload-unread",
    summary="Nothing was taken from a file that was sent.",
    hint="The other files were converted. If you need this one too, correct that and try again.",
)
REPLIES_EMPTY = _warning(
    "replies-empty",
    summary="Replies came out empty. The provider may have changed its format.",
    hint="Compare them with the chats at the provider. If text is missing, keep the export, and "
    "convert it again with a later release.",
)
PROMPTS_EMPTY = _warning(
    "prompts-empty",
    summary="The user's messages came out empty. The provider may have changed its format.",
    hint=REPLIES_EMPTY.hint,
)
TEXT_IN_METADATA = _warning(
    "text-in-metadata",
    summary="Most of a conversation's text is only in raw_metadata. The provider may have changed "
    "its format.",
    hint="Other tools will not show that text. Keep the export, and convert it again with a later "
    "release.",
)
TEXT_MISSING = _warning(
    "text-missing",
    summary="The export lists conversations, but holds none of their text.",
    hint="Their ids and times were kept. If the provider still shows these chats, export again.",
)
ACCOUNTS_MIXED = _warning(
    "accounts-mixed",
    summary="Several accounts of one provider share the bundle, which has one owner.",
    hint="If they are different people, convert each person's export separately.",
)
ACCOUNT_UNKNOWN = _warning(
    "account-unknown",
    summary="A value of `account` names nobody in the upload.",
    hint="Check its spelling. If it was meant to pick a person, their data is not in the bundle.",
)
SECRET_FOUND = _warning(
    "secret-found",
    summary="A coding assistant's files or pasted text hold what looks like a key or a password.",
    hint="Before you share the result, run `filter` on it with `redact=secrets`.",
)
