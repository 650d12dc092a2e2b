"""Builds a conversation from a chat. It reads no file, records nothing and changes no input."""

from datetime import datetime
from typing import NamedTuple

from pam_core.editing.account_ids import without_accounts
from pam_core.importer_kit import Chat, File
from pam_core.model.conversation import (
    Conversation,
    ImportMetadata,
    Message,
    Participant,
    Provider,
    Times,
    as_metadata,
)
from pam_core.operations.convert.messages import UNDATED, build_messages, spelt
from pam_core.reporting.rules import Rule
from pam_core.spec.ids import derived_id
from pam_core.spec.tags import as_tags
from pam_schemas import EXPORTER, PAM_VERSION
from pam_schemas.documents import Temporal
from pam_schemas.official import SCHEMA_NAMES


class ChatContext(NamedTuple):
    """What a chat does not say about itself."""

    platform: str
    account_id: str | None
    importer_version: str
    source_file: str
    source_checksum: str
    # The account ids to remove from the provider's metadata, or None to keep all of it.
    stripped_accounts: frozenset[str] | None


class Draft(NamedTuple):
    """A conversation without its attachments, and perhaps without a time."""

    conversation: Conversation
    span: Temporal
    files: list[tuple[Message, list[File]]]
    warnings: list[tuple[Rule, str]]


def conversation_id(platform: str, provider_id: str) -> str:
    return derived_id("conversation", platform, provider_id)


def build_conversation(chat: Chat, context: ChatContext) -> Draft | None:
    """None for a chat with no id, no title and no messages."""
    messages, times, files, warnings = build_messages(chat)
    if not (messages or chat.id or chat.title):
        return None
    temporal, raw = _span(chat, times), chat.raw
    if chat.updated and chat.updated < temporal.created_at:
        raw = {**raw, "original_updated_at": spelt(chat.updated)}
    if (accounts := context.stripped_accounts) is not None:
        raw = without_accounts(raw, accounts)
        for message in messages:
            message.raw_metadata = as_metadata(without_accounts(message.metadata(), accounts))
    beginning = messages[0].id if messages else chat.created
    generation = context.importer_version.rpartition("/")[2]
    conversation = Conversation(
        schema=SCHEMA_NAMES["conversation"],
        schema_version=PAM_VERSION,
        id=conversation_id(context.platform, chat.id or derived_id(chat.title, beginning)),
        provider=Provider(context.platform, chat.id, context.account_id, generation),
        title=chat.title or None,
        temporal=Times(
            spelt(temporal.created_at), spelt(temporal.updated_at or temporal.created_at)
        ),
        participants=[Participant(role) for role in {m.role: None for m in messages}],
        model=chat.model or next((m.model for m in reversed(messages) if m.model), None),
        system_instruction=chat.system_instruction or None,
        is_archived=chat.archived,
        tags=as_tags(chat.tags),
        messages=messages,
        raw_metadata=as_metadata(raw),
        import_metadata=ImportMetadata(
            EXPORTER, context.importer_version, context.source_file, context.source_checksum
        ),
    )
    return Draft(conversation, temporal, files, warnings)


def _span(chat: Chat, times: list[datetime]) -> Temporal:
    created = chat.created or min(times, default=chat.updated or UNDATED)
    if chat.updated and chat.updated >= created:
        return Temporal(created, chat.updated)
    return Temporal(created, max([created, *times]))
