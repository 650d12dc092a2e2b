"""An assistant's answer to "list what you remember about me", pasted into a file.

A model wrote it, so it has no fixed grammar: usually headings and `[date] - text` lines in a code
block, with a remark before and after.
"""

import re
from collections.abc import Iterator
from functools import partial

from pam_core.importer_kit import Export, FileKind, ImportedMemory, Importer, Sample
from pam_core.importer_kit.memory_text import (
    Block,
    Entry,
    gather_entries,
    join_lines,
    mark_headings,
    phrases,
    read_blocks,
)
from pam_core.importer_kit.memory_text.notes import read_note
from pam_core.importer_kit.memory_text.wording import (
    LONGEST_PHRASE,
    ends_in_colon,
    is_about_the_list,
    is_category,
    mentions,
)
from pam_core.importers.pasted_text import json_answers
from pam_core.importers.pasted_text.dates import take_dates
from pam_core.importers.pasted_text.evidence import attach_evidence
from pam_core.importers.pasted_text.remarks import mark_lead_ins, mark_remarks
from pam_schemas.catalogue import Generation

_NAME = re.compile(
    r"\.env\b.*|\.\w+rc|\.(git-credentials|gitconfig|pgpass|htpasswd|\w+_history)|id_(rsa|dsa|e\w+)"
    r"|(credentials?|secrets?|passwords?|tokens?|api[_-]?keys?)(\.\w+)?|config"
    r"|.*\.(env|toml|ini|cfg|conf|config|properties|pem|key|ppk|tfvars|sh|ps1|bat)"
    r"(\.(bak|old|local|example))?|(?!.*memor).*\.ya?ml",
    re.IGNORECASE,
)
_SETTING = re.compile(r"(?:export |set )?[\w.-]++ ?=|\[[\w.\"/ -]++\]$")
# "city = Leeds" may be a note. A name in capitals or with an underscore, or a quoted value, is not.
_OF_A_PROGRAM = re.compile(r"(?:export |set )?(?:[A-Z\d]++ ?=|[^\W_]*+_|[\w.-]++ ?= ?[\"'])")
_PRIVATE_KEY = re.compile(r"\s*-----BEGIN [A-Z ]*PRIVATE KEY")
ANSWER = Generation("pasted-text-importer/2026.03", "Lists, tables, paragraphs or JSON", "reports")

# The front matter of the notes that `export` writes, and of their index.
EXPORTED_NOTE = re.compile(r"---\r?\n(?:.++\n)*?(x-pam-id|okf_version): ")
_LIST_MARK = re.compile(r"^[ \t]*+(?:[-*•#|\[]|\d{1,3}[.)] )", re.MULTILINE)
_KEY = re.compile(r'"([^"\n]{1,80})"\s*+:')
_KEY_OF_AN_EXPORT = re.compile(
    r'"(?:mapping|(?:chat_)?messages|conversations?(?:_id)?|chats?|role|schema|uuid|email)"\s*+:'
)
_NAMED_LIKE_DATA = (".csv", ".js", ".jsonl", ".ndjson")
_NAMED_LIKE_A_DOWNLOAD = (".zip", ".tgz", ".gz", ".tar", ".json")
_LANGUAGE = re.compile(r'[a-zA-Z+#\d-]{0,20}(?: text)?(?:\s+\w+="?[\w .-]*"?){0,3}')
_PROSE_LANGUAGES = re.compile(r"(|te?xt|plain[ -]?(text)?|markdown|md|yaml|json\w?)(\s.*)?", re.I)


def holds_settings(sample: Sample) -> bool:
    """Tell a program's settings or keys from prose, since they must never become memories."""
    if _NAME.fullmatch(sample.member.name) or _PRIVATE_KEY.match(sample.glance):
        return True
    lines = [line for line in map(str.strip, sample.text.splitlines()) if line[:1] not in "#;"]
    settings = list(filter(_SETTING.match, lines))
    is_mostly = 2 * len(settings) > len(lines)
    return is_mostly and any("=" in line and _OF_A_PROGRAM.match(line) for line in settings)


def is_download_error(sample: Sample) -> bool:
    """Tell whether it is what a server said in place of the file that was asked for."""
    text = sample.glance.strip()
    if len(text) > LONGEST_PHRASE or text.count("\n") > 3 or _LIST_MARK.search(text):
        return False
    return mentions(phrases.DOWNLOAD_ERRORS, text.partition("\n")[0])


def _is_answer(sample: Sample) -> bool:
    name = sample.member.name.lower()
    if not sample.glance.strip() or sample.is_html or name.endswith(_NAMED_LIKE_DATA):
        return False
    if sample.is_json or sample.is_wrapped_json:
        return _is_json_answer(sample.text, name) and not is_download_error(sample)
    if name.endswith(_NAMED_LIKE_A_DOWNLOAD) and not _LIST_MARK.search(sample.glance):
        return False
    return not (
        is_download_error(sample) or holds_settings(sample) or EXPORTED_NOTE.match(sample.text)
    )


def _is_json_answer(text: str, name: str) -> bool:
    """An export in a format that no importer knows must not pass for a list of memories."""
    if _KEY_OF_AN_EXPORT.search(text):
        return False
    first_key = _KEY.search(text)
    has_heading = bool(first_key and " " in first_key[1] and is_category(first_key[1]))
    return has_heading or name.endswith((".txt", ".md")) or "memor" in name


TEXT = FileKind(_is_answer, ANSWER)


def read(export: Export) -> Iterator[ImportedMemory]:
    for member in export.files(TEXT):
        for entry in read_note(member, export, partial(_entries, export)):
            yield ImportedMemory(
                entry.text,
                entry.type(),
                entry.created,
                tags=[entry.heading],
                method="manual",
                raw=entry.raw,
            )


def _entries(export: Export, text: str) -> list[Entry]:
    is_json = json_answers.START.match(text)
    blocks = json_answers.json_blocks(text) if is_json else read_blocks(text, _read_fence)
    take_dates(blocks, export)
    blocks = join_lines(attach_evidence(blocks, export), by_line=True)
    for block in blocks:
        if block.kind == "text" and "evidence" in block.details:
            block.kind = "marked"
    mark_lead_ins(blocks)
    mark_headings(blocks)
    mark_remarks(blocks)
    return gather_entries(blocks, export)


def _read_fence(language: str, text: str, before: list[Block]) -> list[Block] | None:
    """The entries in a code block, unless it is an example that belongs to the entry above."""
    if not _LANGUAGE.fullmatch(language.strip()):
        language, text = "", f"{language}\n{text}"
    last = before[-1] if before and not before[-1].fenced else Block("", "heading")
    is_entry = last.listed or last.text.startswith("[")
    if is_entry and not is_category(last.text):
        return None
    if before and not is_about_the_list(last.text):
        is_example = last.kind == "text" and ends_in_colon(last.text) and len(before) > 1
        is_example = is_example and not (is_category(last.text) or _LIST_MARK.search(text))
        if is_example or not _PROSE_LANGUAGES.fullmatch(language.strip()):
            return None
    is_json = json_answers.START.match(text)
    blocks = json_answers.json_blocks(text) if is_json else read_blocks(text)
    for block in blocks:
        block.fenced = True
    return blocks


IMPORTER = Importer(
    provider=None,
    name="Pasted memory text",
    how_to_export=(
        'Ask the assistant: "List everything you remember about me in one code block, one '
        "entry per line as [date] - text, under the headings Instructions, Identity, Projects "
        'and Preferences." Save its answer as a text file, and send it with '
        "`text_provider`."
    ),
    keeps=(
        "Each entry as a memory, with its date, typed by its heading, and with the lead-in or "
        "subject that gives it its meaning."
    ),
    lacks="Whatever the assistant left out of its answer.",
    generations=[ANSWER],
    kinds=(TEXT,),
    read=read,
    may_hold_secrets=True,
)
