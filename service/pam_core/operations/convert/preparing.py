"""Does for a chat all that needs no other record, and so can run in a helper process."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from isal import isal_zlib
from msgspec import Struct

from pam_core.bundles.encoding import Encoded, encode, json_pieces
from pam_core.editing.account_ids import without_accounts, without_addresses
from pam_core.importer_kit import Chat, File
from pam_core.importer_kit.records import PreparedChat
from pam_core.model.conversation import Conversation, ImportMetadata, Provider
from pam_core.operations.convert.attachments import Attachments, Found, attachment_for
from pam_core.operations.convert.building import UNDATED, build_conversation
from pam_core.operations.convert.format_check import Signs, signs_in
from pam_core.operations.convert.owners import Accounts
from pam_core.operations.convert.selection import Assignment
from pam_core.reporting.rules import Rule
from pam_core.runtime import Runtime
from pam_core.sources import Member, Source
from pam_schemas import EXPORTER
from pam_schemas.documents import Temporal

# A conversation's id as first derived, and the length and CRC of its JSON up to `import_metadata`.
Fingerprint = tuple[str, int, int]


class Built(Struct, gc=False):
    encoded: Encoded
    fingerprint: Fingerprint
    span: Temporal


class Prepared(PreparedChat):
    messages: int
    files: list[File]
    last_active: datetime | None = None
    # The rest is there only for a chat that is wanted and is not blank.
    built: Built | None = None
    # What each of `files` proved to be.
    found: Sequence[Found] = ()
    signs: Signs | None = None
    warnings: Sequence[tuple[Rule, str]] = ()


class Preparer:
    """It keeps what is known of the accounts now, so it does the same in any process."""

    def __init__(
        self, source: Source, assignment: Assignment, accounts: Accounts, attachments: Attachments
    ) -> None:
        self._source, self._assignment, self._attachments = source, assignment, attachments
        self._accounts, self._to_strip = accounts, accounts.to_strip
        self._sole_account = accounts.account_id(assignment.platform, None)

    def __call__(self, chat: Chat, member: Member) -> Prepared:
        if not self._accounts.may_admit(self._assignment, chat.account):
            return unwanted(chat, member)
        path, account, stripped = without_addresses(member.path), chat.account, self._to_strip
        if stripped is not None:
            stripped, account = stripped.union(filter(None, [account])), None
            path = without_accounts(path, stripped)
        platform, version = self._assignment.platform, self._assignment.version_of(member)
        provider = Provider(
            platform, chat.id, account or self._sole_account, version.rpartition("/")[2]
        )
        origin = ImportMetadata(EXPORTER, version, path, f"sha256:{self._source.sha256(member)}")
        if (draft := build_conversation(chat, provider, origin, stripped)) is None:
            return Prepared(chat.account, 0, [])
        signs, conversation = signs_in(draft), draft.conversation
        files = [file for _, some in draft.files for file in some]
        found = self._attachments.find_all(files)
        each_found = iter(found)
        for message, some in draft.files:
            message.attachments = tuple(attachment_for(file, next(each_found)) for file in some)
        built = finish(conversation, draft.span, self._source.runtime)
        last = draft.span.updated_at or draft.span.created_at
        count, active = len(conversation.messages), None if last == UNDATED else last
        return Prepared(chat.account, count, files, active, built, found, signs, draft.warnings)


def unwanted(chat: Chat, _: Member) -> Prepared:
    """Keep only what counting the chat needs."""
    turns = chat.turns()
    files = [file for turn in turns for file in turn.files or ()]
    times = [chat.created, chat.updated, *(node.time for node in chat.nodes.values())]
    times += (turn.time for turn in turns)
    return Prepared(chat.account, len(turns), files, max(filter(None, times), default=None))


def finish(conversation: Conversation, span: Temporal, runtime: Runtime) -> Built:
    size = crc = 0

    def measured(pieces: Iterable[bytes]) -> Iterator[bytes]:
        nonlocal size, crc
        last = b""
        for piece in pieces:
            size, crc, last = size + len(last), isal_zlib.crc32(last, crc), piece
            yield piece
        content = memoryview(last)[: last.rindex(b'"import_metadata"')]
        size, crc = size + len(content), isal_zlib.crc32(content, crc)

    encoded = encode(conversation, runtime, measured(json_pieces(conversation)))
    return Built(encoded, (conversation.id, size, crc), span)
