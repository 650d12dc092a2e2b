"""Records the validation of a result, so that the next job need not validate it again.

A receipt is only a shortcut. One that another version wrote is ignored. It is deflated JSON Lines,
so that writing it takes little memory: a head, and then a line for each conversation.
"""

import zlib
from itertools import chain

import msgspec
from msgspec import Struct

from pam_core.sources.deflated import RAW_DEFLATE, deflate
from pam_core.validation.facts import ConversationFacts, DocumentFacts
from pam_core.validation.pipeline import Validated
from pam_schemas import EXPORTER
from pam_schemas.report import Report


class _Head(Struct, forbid_unknown_fields=True):
    written_by: str
    report: Report
    others: dict[str, DocumentFacts]


def receipt_for(validated: Validated) -> bytes:
    head, conversations = _Head(EXPORTER, validated.report, {}), []
    for path, facts in validated.documents.items():
        if isinstance(facts, ConversationFacts):
            conversations.append((path, facts))
        else:
            head.others[path] = DocumentFacts(facts.kind, is_faultless=facts.is_faultless)
    return deflate(msgspec.json.encode(line) + b"\n" for line in chain([head], conversations)).data


def read_receipt(data: bytes) -> Validated | None:
    try:
        first, _, rest = zlib.decompress(data, RAW_DEFLATE).partition(b"\n")
        head = msgspec.json.decode(first, type=_Head)
        conversations = msgspec.json.Decoder(tuple[str, ConversationFacts]).decode_lines(rest)
    except (zlib.error, msgspec.DecodeError):
        return None
    documents = {**dict(conversations), **head.others}
    return Validated(head.report, documents) if head.written_by == EXPORTER else None
