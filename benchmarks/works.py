"""The work that `operations.py` times: its inputs, its options and its peers."""

from collections.abc import Mapping
from typing import NamedTuple

from benchmarks.bench import Maker
from benchmarks.inputs import chatgpt, claude, documents, providers
from pam_core.exporters import EXPORTERS

# Each generator has its count for a small input and for a large one. Huge is ten times large.
INPUTS: dict[str, tuple[Maker, int, int]] = {
    "chatgpt": (chatgpt.export, 10**6, 10**8),
    "claude": (claude.export, 10**6, 10**8),
    "claude-code": (claude.code_folder, 10**6, 10**8),
    "chatgpt-pictures": (chatgpt.sharded_zip, 1, 24),
    "chatgpt-long-chat": (chatgpt.long_conversation, 100, 10_000),
    "grok": (providers.grok, 50, 5000),
    "gemini-json": (providers.gemini_json, 50, 5000),
    "gemini-html": (providers.gemini_html, 50, 5000),
    "copilot": (providers.copilot, 50, 5000),
    "store": (documents.store, 15, 50_000),
    "wrong-store": (documents.wrong_store, 15, 50_000),
    "long-chat": (documents.long_conversation, 100, 100_000),
    "embeddings": (documents.embeddings, 100, 10_000),
}
_REDACT = {"redact": ["emails", "phones", "cards", "secrets"]}
_CONVERTED = "claude-code chatgpt-pictures chatgpt-long-chat grok gemini-json gemini-html copilot"


class Work(NamedTuple):
    operation: str
    # Besides INPUTS, there are ChatGPT's `bundle`, and an `answer` that proposes memories from it.
    inputs: tuple[str, ...]
    options: Mapping[str, object] = {}
    peers: tuple[str, ...] = ()


WORKS = {
    "validate-store": Work("validate", ("store",), peers=("pam validate", "ajv")),
    "validate-wrong-store": Work("validate", ("wrong-store",)),
    "validate-bundle": Work("validate", ("bundle",)),
    "validate-long-chat": Work("validate", ("long-chat",)),
    "validate-embeddings": Work("validate", ("embeddings",)),
    "convert-chatgpt": Work("convert", ("chatgpt",), peers=("pam convert",)),
    "convert-claude": Work("convert", ("claude",), peers=("pam convert",)),
    **{f"convert-{name}": Work("convert", (name,)) for name in _CONVERTED.split()},
    "chatgpt-to-notes": Work("export", ("chatgpt",), {"to": "markdown"}, ("convoviz",)),
    "repair-store": Work("repair", ("wrong-store",)),
    "repair-bundle": Work("repair", ("bundle",)),
    "merge-with-own-export": Work("merge", ("bundle", "chatgpt")),
    "merge-stores": Work("merge", ("store", "store")),
    "filter-no-options": Work("filter", ("chatgpt",)),
    "filter-redacting": Work("filter", ("chatgpt",), _REDACT),
    "filter-bundle-redacting": Work("filter", ("bundle",), _REDACT),
    "filter-store": Work("filter", ("store",), {"types": ["fact", "goal"], **_REDACT}),
    **{f"export-{to}": Work("export", ("bundle",), {"to": to}) for to in EXPORTERS},
    "render": Work("render", ("store",)),
    "search": Work("search", ("bundle",), {"query": "example function"}),
    "extract": Work("extract", ("bundle", "answer")),
    "page": Work("page", ("chatgpt",), {"to": "markdown"}),
    "page-redacting": Work("page", ("chatgpt",), {"to": "markdown", **_REDACT}),
}
HEADLINE = [
    ("convert-chatgpt", "large"),
    ("convert-claude", "large"),
    ("chatgpt-to-notes", "large"),
    ("validate-store", "small"),
    ("convert-claude-code", "large"),
    ("merge-with-own-export", "large"),
    ("filter-no-options", "large"),
    ("filter-redacting", "large"),
    ("validate-store", "large"),
]
