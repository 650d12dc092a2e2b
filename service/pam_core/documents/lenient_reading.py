"""Reads a PAM document as a text editor may have left it."""

import json
from typing import Any, BinaryIO

from pam_core.documents.decoding import DUPLICATE_KEY, SURROGATE, decode_json, without_surrogates
from pam_core.documents.kinds import check_version, document_kind
from pam_core.documents.reading import read_document, read_whole
from pam_core.documents.spooled import SPOOLED_FIELDS, SpooledList
from pam_core.documents.syntax_errors import NotJson
from pam_core.documents.syntax_mending import mend_syntax
from pam_core.limits import Limits
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import Fault, encodable
from pam_core.sources import Member
from pam_core.sources.scratch import Scratch
from pam_core.sources.text import MARKED_UTF8, UTF8, as_utf8, decode_text
from pam_schemas.official import SCHEMA_NAMES, DocumentKind


def read_pam(
    member: Member,
    limits: Limits,
    log: ChangeLog | None = None,
    scratch: Scratch | None = None,
    kind: DocumentKind | None = None,
) -> Json | None:
    """Give None, and log nothing, unless the file has one obvious reading as PAM 1.x of that kind.

    Given scratch space, its memories, relations and embeddings are spooled there.
    """
    tentative = ChangeLog(log.file if log else None)
    try:
        document: Json = (
            scratch and _read_in_batches(member, limits, tentative, scratch)
        ) or _read(member, limits, tentative)
    except (NotJson, _Ambiguous):
        return None
    if (found := document_kind(document)) is None or kind not in (None, found):
        return None
    if (fault := check_version(document)) and fault.severity == "error":
        return None
    if log:
        log.changes.extend(tentative.changes)
    for field in SPOOLED_FIELDS:
        if scratch and isinstance(document.get(field), list):
            document[field] = SpooledList.of(document[field], scratch)
    return document


class _Ambiguous(Exception):
    """A key is repeated with another value."""


def _read_in_batches(
    member: Member, limits: Limits, log: ChangeLog, scratch: Scratch
) -> Json | None:
    """Give None, and log nothing, if the text must be mended whole, as for a slip of syntax."""
    try:
        document = read_document(member, limits)
        if document_kind(document.head) is None:
            return None
        if not all(map(_leaves_keys_alone, faults := list(document.faults))):
            return None
        fields: Json = without_surrogates(document.head) if faults else dict(document.head)
        for field in SPOOLED_FIELDS:
            if fields.get(field) == []:
                fields[field] = SpooledList.of((), scratch)
        for batch in document.batches():
            faults += batch.faults
            if not all(map(_leaves_keys_alone, batch.faults)):
                return None
            is_faulty = document.faults or batch.faults
            fields[batch.field].extend(
                without_surrogates(batch.items) if is_faulty else batch.items
            )
    except NotJson:
        return None
    if faults:
        _open_as_utf8(member, log).close()
        places = {field: place for place, field in enumerate(fields)}
        surrogates = (fault for fault in faults if fault.code == SURROGATE.code)
        _log_faults(sorted(surrogates, key=lambda fault: places[str(fault.path[0])]), log)
    return fields


def _leaves_keys_alone(fault: Fault) -> bool:
    """Mending a key may make it the same as another."""
    keys = (step for step in fault.path if isinstance(step, str))
    return fault.code != DUPLICATE_KEY.code and all(encodable(key) == key for key in keys)


def _read(member: Member, limits: Limits, log: ChangeLog) -> Any:
    data = None
    try:
        value, faults = read_whole(member, limits)
    except NotJson:
        data = _as_utf8(member, log)
        if SCHEMA_NAMES["memory-store"].encode() not in data:  # Every kind's name begins so.
            raise
        text = decode_text(data)
        if text.doubt:
            log.add("json-encoding", text.doubt)
        data = mend_syntax(text.content, log).encode()
        value, faults = decode_json(data, limits)
    return _without_faults(data or _as_utf8(member, log), faults, log) if faults else value


def _as_utf8(member: Member, log: ChangeLog) -> bytes:
    with _open_as_utf8(member, log) as stream:
        return stream.read()


def _open_as_utf8(member: Member, log: ChangeLog) -> BinaryIO:
    stream, encoding = as_utf8(member.open())
    if encoding != UTF8:
        was = "had a byte-order mark" if encoding == MARKED_UTF8 else f"was {encoding}"
        log.add("json-encoding", f"The file {was}, and is now plain UTF-8.")
    return stream


def _log_faults(faults: list[Fault], log: ChangeLog) -> None:
    for fault in faults:
        if fault.code == DUPLICATE_KEY.code:
            log.add("json-duplicate-key", "A repeated key is now written once.", *fault.path)
        elif fault.code == SURROGATE.code:
            log.add("json-surrogate", "Half of a surrogate pair became U+FFFD.", *fault.path)


def _without_faults(data: bytes, faults: list[Fault], log: ChangeLog) -> Any:
    _log_faults(faults, log)
    return without_surrogates(json.loads(data, object_pairs_hook=_agreeing), _agreeing)


def _agreeing(pairs: list[tuple[str, Any]]) -> Json:
    fields = dict(pairs)
    if len(fields) < len(pairs) and any(fields[key] != value for key, value in pairs):
        raise _Ambiguous
    return fields
