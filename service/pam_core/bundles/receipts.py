"""Records the validation of a result, so that the next job need not validate it again.

A receipt is only a shortcut. One that another version wrote is ignored.
"""

import msgspec
from msgspec import Struct

from pam_core.validation.facts import ConversationFacts, DocumentFacts
from pam_core.validation.pipeline import Validated
from pam_schemas import EXPORTER
from pam_schemas.report import Report


class _Receipt(Struct, forbid_unknown_fields=True):
    written_by: str
    report: Report
    conversations: dict[str, ConversationFacts]
    others: dict[str, DocumentFacts]


def receipt_for(validated: Validated) -> bytes:
    receipt = _Receipt(EXPORTER, validated.report, {}, {})
    for path, facts in validated.documents.items():
        if isinstance(facts, ConversationFacts):
            receipt.conversations[path] = facts
        else:
            receipt.others[path] = DocumentFacts(facts.kind, is_faultless=facts.is_faultless)
    return msgspec.msgpack.encode(receipt)


def read_receipt(data: bytes) -> Validated | None:
    try:
        receipt = msgspec.msgpack.decode(data, type=_Receipt)
    except msgspec.DecodeError:
        return None
    documents = {**receipt.conversations, **receipt.others}
    return Validated(receipt.report, documents) if receipt.written_by == EXPORTER else None
