"""What a caller may choose for each operation. Field names are the query parameters."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from pam_schemas.documents import MemoryType
from pam_schemas.edits import Edit

ReportFormat = Literal["json", "text", "sarif", "junit"]
RenderTarget = Literal["chatgpt", "claude", "gemini", "system-prompt", "markdown", "agents-md"]
Destination = Literal[
    "markdown",
    "open-webui",
    "librechat",
    "chatgpt",
    "jsonl",
    "mcp-memory",
    "memory-list",
    "digest",
    "cleanup",
    "pam",
]
RedactKind = Literal["emails", "phones", "cards", "secrets"]

# Room for the request and one message.
SMALLEST_DIGEST_CHARS = 2000

Name = Annotated[str, Meta(min_length=1, max_length=512)]
Day = Annotated[str, Meta(min_length=1, max_length=64)]
Since = Annotated[
    Day | None,
    Meta(description="For a digest: read only messages from this day on, as in 2025-01-31."),
]
ExplainLines = Annotated[
    bool, Meta(description="Quote in the report what was skipped, refused or kept away.")
]
OwnerId = Annotated[
    Name | None,
    Meta(description="The `owner.id` of the result. Inputs with different owners need it."),
]
MemoryTypes = Annotated[
    tuple[MemoryType, ...], Meta(description="The types of memory to include. By default, all are.")
]
Sign = Annotated[bool, Meta(description="Sign the store with the key in `PAM_SIGNING_KEY_FILE`.")]
StripIds = Annotated[bool, Meta(description="Leave out the providers' account ids.")]
RedactKinds = Annotated[
    tuple[RedactKind, ...], Meta(description="The kinds of detail to replace with [REDACTED].")
]
RedactWords = Annotated[
    tuple[Name, ...] | None,
    Meta(
        description="Words or phrases to replace wherever they stand. They are needed again "
        "whenever a bundle with redacted words joins another input; an empty list means none. "
        "Over HTTP, only in the `options` part.",
        extra={"private": True},
    ),
]


class NoOptions(Struct, frozen=True):
    pass


class ValidateOptions(Struct, frozen=True, kw_only=True):
    deep: Annotated[bool, Meta(description="Check the rules beyond the JSON Schema too.")] = True
    strict: Annotated[bool, Meta(description="Warnings make the input invalid.")] = False
    ignore: Annotated[tuple[str, ...], Meta(description="Rule codes to leave out.")] = ()
    explain: Annotated[
        bool,
        Meta(description="Quote each finding's lines, tell what the input is, and try a repair."),
    ] = False


class ImportOptions(Struct, frozen=True, kw_only=True):
    """For every operation that takes providers' exports."""

    provider: Annotated[
        Name | None,
        Meta(description="Read only this provider's exports, and credit pasted text to it."),
    ] = None
    text_provider: Annotated[
        Name | None,
        Meta(
            description="The assistant that wrote pasted memory text, or `other`. Unlike "
            "`provider`, it lets all exports be read."
        ),
    ] = None
    importer: Annotated[Name | None, Meta(description="Use only this version of an importer.")] = (
        None
    )
    owner_id: OwnerId = None
    account: Annotated[
        Name | None,
        Meta(description="Pick one person from a team's export, by account id or e-mail address."),
    ] = None


class InputOptions(ImportOptions, frozen=True, kw_only=True):
    """For every operation that merges its inputs before it reads them."""

    redact: RedactKinds = ()
    redact_words: RedactWords = None


class ConvertOptions(ImportOptions, frozen=True, kw_only=True):
    attachments: Annotated[bool, Meta(description="Take the attached files of exports.")] = True
    conversations: Annotated[
        bool, Meta(description="Take the conversations of exports, and not only their memories.")
    ] = True
    strip_ids: StripIds = False
    explain: ExplainLines = False
    sign: Sign = False


class OfflineConvertOptions(ConvertOptions, frozen=True, kw_only=True):
    each_account: Annotated[
        bool,
        Meta(description="Write a bundle for each person in a team's export, into a folder."),
    ] = False


class RepairOptions(Struct, frozen=True, kw_only=True):
    sign: Sign = False


class MergeOptions(ConvertOptions, frozen=True, kw_only=True):
    redact: RedactKinds = ()
    redact_words: RedactWords = None


class RenderOptions(InputOptions, frozen=True, kw_only=True):
    target: Annotated[RenderTarget, Meta(description="Who will read the text.")] = "markdown"
    types: MemoryTypes = ()
    max_chars: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description="The longest text to give. The most useful memories are kept, whole."),
    ] = None


class ExportOptions(InputOptions, frozen=True, kw_only=True):
    to: Annotated[
        Destination,
        Meta(
            description="The tool or format to write for.",
            extra={"hint": "For memories to paste into an assistant, use `render`."},
        ),
    ]
    max_bytes: Annotated[
        Annotated[int, Meta(ge=1024)] | None,
        Meta(description="Split the chats into numbered files of at most this size, in a ZIP."),
    ] = None
    max_chars: Annotated[
        Annotated[int, Meta(ge=SMALLEST_DIGEST_CHARS)] | None,
        Meta(
            description="For `digest` and `cleanup`: the length of one part, 60,000 unless given."
        ),
    ] = None
    since: Since = None


class ExtractOptions(InputOptions, frozen=True, kw_only=True):
    since: Since = None
    explain: ExplainLines = False
    sign: Sign = False


Id = Annotated[str, Meta(min_length=1, max_length=4096)]


class FilterOptions(InputOptions, frozen=True, kw_only=True):
    since: Annotated[
        Day | None,
        Meta(description="Keep the conversations active on or after this day, as in 2025-01-31."),
    ] = None
    until: Annotated[
        Day | None, Meta(description="Keep the conversations active on or before this day.")
    ] = None
    platforms: Annotated[
        tuple[Name, ...], Meta(description="Keep the conversations from these platforms.")
    ] = ()
    keep: Annotated[
        tuple[Id, ...] | None,
        Meta(description="Ids of the only conversations to keep. An empty list keeps none."),
    ] = None
    types: MemoryTypes = ()
    drop: Annotated[
        tuple[Id, ...],
        Meta(
            description="Ids of memories and conversations, or paths of files, to remove for good."
        ),
    ] = ()
    strip_ids: StripIds = False
    explain: ExplainLines = False
    sign: Sign = False


class EditOptions(InputOptions, frozen=True, kw_only=True):
    edits: Annotated[
        tuple[Edit, ...],
        Meta(
            description="What to add, reword, retract, restore or pin, in order. Over HTTP, only "
            "in the `options` part.",
            extra={"private": True},
        ),
    ]
    sign: Sign = False


class MemoriesOptions(InputOptions, frozen=True, kw_only=True):
    all: Annotated[bool, Meta(description="Also list retired memories, with reasons.")] = False


SearchWords = Annotated[
    str,
    Meta(
        min_length=1,
        max_length=1000,
        description="A question, or some words. A phrase in quotation marks must occur.",
    ),
]
HitLimit = Annotated[int, Meta(ge=1, le=1000, description="The most hits to give.")]
HitOffset = Annotated[int, Meta(ge=0, le=10**9, description="How many of the best hits to skip.")]
HitMatch = Annotated[
    Literal["best", "all"],
    Meta(description="With `all`, a hit must hold every word, in the form that is given."),
]
HitUnit = Annotated[
    Literal["message", "chat"], Meta(description="With `chat`, each chat gives its best hit alone.")
]
HitsSince = Annotated[Day | None, Meta(description="Find what dates from this day or later.")]
HitsUntil = Annotated[Day | None, Meta(description="Find what dates from this day or earlier.")]
HitPlatforms = Annotated[tuple[Name, ...], Meta(description="Search these platforms alone.")]


class SearchRequest(Struct, frozen=True, kw_only=True):
    """What to look for."""

    query: SearchWords
    limit: HitLimit = 20
    offset: HitOffset = 0
    match: HitMatch = "best"
    by: HitUnit = "message"
    since: HitsSince = None
    until: HitsUntil = None
    platforms: HitPlatforms = ()


class SearchOptions(InputOptions, frozen=True, kw_only=True):
    query: SearchWords
    limit: HitLimit = 20
    offset: HitOffset = 0
    match: HitMatch = "best"
    by: HitUnit = "message"
    since: HitsSince = None
    until: HitsUntil = None
    platforms: HitPlatforms = ()
