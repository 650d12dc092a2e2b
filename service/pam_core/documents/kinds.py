"""Tells which kind of PAM document this is, and whether its version can be checked."""

import re
import sys
from typing import Any

from pam_core.reporting.rules import Fault, Rule
from pam_core.sources.streams import Opener, chunks
from pam_core.sources.text import as_utf8
from pam_schemas import PAM_VERSION
from pam_schemas.official import SCHEMA_NAMES, DocumentKind

CONVERT_HINT = "If this is an export from ChatGPT, Claude or another provider, convert it first."
_LIST_HINT = "If it is a plain list of memories, convert it, as docs/memory-lists.md describes."

UNKNOWN = Rule(
    "document-unknown",
    "error",
    summary="The file is JSON, but not a PAM document.",
    hint=f"A PAM document is an object whose 'schema' field names its kind. {CONVERT_HINT}",
)
VERSION_UNSUPPORTED = Rule(
    "version-unsupported",
    "error",
    summary="The document is of another major version of PAM, and was not checked further.",
    hint=f"This validator knows PAM {PAM_VERSION}. Export the data in that version.",
)
VERSION_NEWER = Rule(
    "version-newer",
    "warning",
    summary=f"The document is of a later 1.x version of PAM, and was checked as {PAM_VERSION}.",
    hint="Fields that the later version added are reported as unknown. "
    f"If the document uses none of them, set schema_version to '{PAM_VERSION}'.",
)

_KINDS = {name: kind for kind, name in SCHEMA_NAMES.items()}
_MAIN_LISTS: dict[str, DocumentKind] = {
    "memories": "memory-store",
    "messages": "conversation",
    "embeddings": "embeddings",
}
# Lenient about punctuation, which an editor may have damaged. A quotation inside a string has
# backslashes, and does not match.
_SIGN_OF_PAM = re.compile(
    rb"schema[^\\\w]{1,30}portable-ai-memory|content_hash[^\\\w]{1,30}sha256:"
)
_SIGN_BYTES = 100
# Enough to tell nearly every PAM document, since `schema` usually stands first.
GLANCE_BYTES = 1 << 16
_VERSION = re.compile(r"([0-9]+)\.([0-9]+)(-(rc|alpha|beta)[0-9]*)?")


def document_kind(document: Any) -> DocumentKind | None:
    name = document.get("schema") if isinstance(document, dict) else None
    return _KINDS.get(name) if isinstance(name, str) else None


def looks_like_pam(open_file: Opener, most_bytes: int = sys.maxsize) -> bool:
    """Tell, without decoding it, whether a file is meant as PAM. It need not be JSON."""
    tail = b""
    with as_utf8(open_file())[0] as stream:
        for chunk in chunks(stream, most_bytes):
            if not tail and chunk.lstrip().startswith(b"["):  # as most exports do
                return False
            if _SIGN_OF_PAM.search(tail + chunk):
                return True
            tail = chunk[-_SIGN_BYTES:]
    return False


def unknown_document(document: Any) -> Fault:
    fields = document if isinstance(document, dict) else {}
    has_schema = "schema" in fields or "schema_version" in fields
    for field, kind in _MAIN_LISTS.items():
        if field in fields and (has_schema or field == "memories"):
            return UNKNOWN.at(
                *(["schema"] if "schema" in fields else []),
                message="The 'schema' field is missing, or names no kind of PAM document.",
                hint=f"If this is meant as a PAM {kind} file, set 'schema' to "
                f"'{SCHEMA_NAMES[kind]}'. {_LIST_HINT if field == 'memories' else CONVERT_HINT}",
            )
    return UNKNOWN.at()


def check_version(document: dict[str, Any]) -> Fault | None:
    """A version that is missing or misspelt is left to the schema pass."""
    version = document.get("schema_version")
    if not isinstance(version, str) or not (parts := _VERSION.fullmatch(version)):
        return None
    if parts[1].lstrip("0") != "1":
        return VERSION_UNSUPPORTED.at("schema_version")
    return VERSION_NEWER.at("schema_version") if parts[2].strip("0") else None
