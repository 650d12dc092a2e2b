"""Explains why an upload gave nothing: what was found, and what to send instead."""

import re
from collections.abc import Sequence
from itertools import product

from pam_core.documents.layout import STORE_FILE
from pam_core.editing.account_ids import without_addresses
from pam_core.errors import ExportEmpty, ExportIncomplete, ExportUnrecognised, PamError
from pam_core.importer_kit import Importer, Sample
from pam_core.importer_kit.log import ConversionLog
from pam_core.importer_kit.program_folder import location
from pam_core.importers import IMPORTERS, PASTED_TEXT
from pam_core.importers.pasted_text import EXPORTED_NOTE, holds_settings, is_download_error
from pam_core.sources import Member, Source
from pam_core.sources.json_reader import JsonReader, JsonSyntaxError, JsonTruncated
from pam_core.sources.text import as_utf8

_MOST_EXAMINED = 50
_EMPTY_LIST = re.compile(
    r'\s*(\[\s*\]|\{\s*("(conversations|memories|results)"|"@odata[^\[]*"value")\s*:\s*\[\s*\].*)\s*',
    re.DOTALL,
)
_OTHER_ARCHIVES = {
    b"7z\xbc\xaf": "7z",
    b"Rar!": "RAR",
    b"BZh": "bzip2",
    b"\xfd7zXZ": "xz",
}
# Coding assistants whose chats no importer reads, by their files' paths and first words.
_OTHER_PROGRAMS = {
    "Cursor": re.compile(
        r'\A.*/(\.cursor/|Cursor/User/)|"(composerId|bubbleId)"\s*:'
        r'|"text"\s*:\s*"<user_query>'
        r"|\n_Exported on .{0,80} from Cursor"
    ),
    "VS Code's Copilot Chat": re.compile(r'\A.*/chatSessions/|"(requester|responder)Username"\s*:'),
    "Cursor or VS Code": re.compile(r"\A.*/state\.vscdb\n"),
    "OpenCode": re.compile(r'\A.*/opencode(/storage/|\.db)|"(id|sessionID)"\s*:\s*"ses_'),
    "Gemini CLI": re.compile(
        r'\A.*/\.gemini/tmp/|"projectHash"\s*:|"This is the Gemini CLI\.|"messageId": \d+,\s*"type"'
    ),
}


def explain_empty(importer: Importer, log: ConversionLog) -> PamError:
    skipped = "".join(
        f" Skipped {kind}: {count:,} ({reason})." for (kind, reason), count in log.skipped.items()
    )
    return log.advice or ExportEmpty(
        f"The upload was read as {importer.name}, and holds no conversation and no memory."
        f"{skipped} {importer.how_to_export}"
    )


def explain_unrecognised(source: Source) -> PamError:
    members = source.members
    if not any(member.size for member in members):
        return ExportEmpty("The upload is empty. Send the export as the provider gave it to you.")
    if all(member.name.lower().endswith((".xlsx", ".xls", ".ods")) for member in members):
        return ExportUnrecognised(
            "The upload is a workbook, and the only one that is read is Perplexity's, as a whole "
            ".xlsx file. Send the original download, or save any other table as CSV."
        )
    most_telling = sorted(members, key=lambda m: (m.name != STORE_FILE, -m.size))
    samples = [Sample(member) for member in most_telling[:_MOST_EXAMINED]]
    all_empty = all(_EMPTY_LIST.fullmatch(sample.glance) for sample in samples if sample.is_json)
    for sample, (program, sign) in product(samples, _OTHER_PROGRAMS.items()):
        if sign.search(f"{location(sample.member)}\n{sample.glance}"):
            return ExportUnrecognised(
                f"The upload is from {program}, whose chats cannot be converted: "
                f"{_listing(members)}. To move what it remembers, ask it to list that, and send "
                "its answer as a text file with `text_provider=other`."
            )
    for sample in samples:
        if error := _explain_file(sample, source, all_empty):
            return error
    if any(member.path.startswith("Takeout/") for member in members):
        gemini = next(i for i in IMPORTERS if i.provider == "gemini")
        return ExportUnrecognised(
            f"This Google Takeout holds no Gemini chats: {_listing(members)}. "
            + gemini.how_to_export
        )
    for importer, sample in product(IMPORTERS, samples):
        if any(kind.companion and kind.matches(sample) for kind in importer.kinds):
            return ExportIncomplete(
                f"The upload has files that come with a {importer.name} export, but not its "
                f"conversations: {_listing(members)}. Send all parts of the export together."
            )
    for importer in IMPORTERS:
        if any(importer.withholds(members)):
            return ExportEmpty(
                f"The upload is a folder of {importer.name} that holds no transcript and no "
                f"memory: {_listing(members)}. {importer.how_to_export}"
            )
    providers = ", ".join(sorted(each.name for each in IMPORTERS if each.provider))
    return ExportUnrecognised(
        f"No known export was found in the upload, which holds {_listing(members)}. "
        f"Send the download as it came from one of: {providers}. "
        "Or send a list of memories in which each item has `content`."
    )


def _explain_file(sample: Sample, source: Source, all_empty: bool) -> PamError | None:
    member = sample.member
    name = repr(without_addresses(member.name))
    if sample.has("schema") and '"portable-ai-memory' in sample.text:
        return ExportUnrecognised(
            f"The file {name} is a PAM document already. Validate, repair or merge it instead."
        )
    if sample.has("memories") and any(map(sample.has, ("schema", "schema_version", "owner.id"))):
        return ExportUnrecognised(
            f"The file {name} looks like a damaged PAM store. Validate or repair it. If it is a "
            "plain list of memories, keep only its field `memories`."
        )
    if (note := EXPORTED_NOTE.match(sample.text)) and note[1] == "x-pam-id":
        return ExportUnrecognised(
            "The upload holds notes that `export` wrote, which cannot be read back. Send the "
            "bundle that they were made from."
        )
    is_the_list = all_empty or member.name.startswith("conversations")
    if is_the_list and _EMPTY_LIST.fullmatch(sample.glance):
        return ExportEmpty(
            f"The file {name} lists no conversations and no memories. Check that you exported the "
            "right account and the whole date range."
        )
    if is_download_error(sample):
        return ExportIncomplete(
            f"The file {name} holds only a server's error message, so the download failed. "
            "Its link may have expired: ask for the export again."
        )
    if _is_truncated(sample, source):
        return ExportIncomplete(f"The file {name} is cut short. Download the export again.")
    return _explain_lone_file(sample, name) if len(source.members) == 1 else None


def _explain_lone_file(sample: Sample, name: str) -> PamError | None:
    member = sample.member
    if sample.is_html and member.loose:
        return ExportUnrecognised(
            f"The file {name} is a web page, and holds no export that can be read. If the download "
            "link had expired or asked you to sign in, sign in and ask for the export again."
        )
    if sample.is_wrapped_json:
        return ExportUnrecognised(
            f"The file {name} is JSON with a comment or a Markdown fence around it. Remove those "
            "lines, or send the original file."
        )
    head = member.read(8)
    if packing := next((p for magic, p in _OTHER_ARCHIVES.items() if head.startswith(magic)), None):
        return ExportUnrecognised(f"The upload is a {packing} archive. Send a ZIP or a .tgz file.")
    if sample.glance and holds_settings(sample):
        return ExportUnrecognised(
            f"The file {name} looks like a program's settings or keys, which are never converted."
        )
    if member.name.lower().endswith((".csv", ".tsv")) or sample.has("content"):
        return ExportUnrecognised(
            f"The file {name} is from no known export. A list of memories needs a field named "
            "`content`, with text, and none for a role, an author or a quote."
        )
    if PASTED_TEXT.kinds[0].matches(sample):
        return ExportUnrecognised(
            f"The file {name} is plain text. If it is an assistant's list of what it remembers "
            "about you, name that assistant with `text_provider`, as in `text_provider=chatgpt`."
        )
    return None


def _is_truncated(sample: Sample, source: Source) -> bool:
    if not sample.is_json:
        # Takeout's HTML is style sheets for a long way, so a cut there leaves nothing to tell by.
        ends_in_styles = sample.text.count("<style") > sample.text.count("</style")
        return sample.is_html and ends_in_styles and sample.is_whole
    try:
        with as_utf8(sample.member.open())[0] as stream:
            JsonReader(stream, source.runtime.limits).skip()
    except JsonSyntaxError as error:
        return isinstance(error, JsonTruncated)
    return False


def _listing(members: Sequence[Member]) -> str:
    shown = ", ".join(repr(without_addresses(member.path)[-100:]) for member in members[:5])
    return shown + (f" and {len(members) - 5:,} more files" if len(members) > 5 else "")
