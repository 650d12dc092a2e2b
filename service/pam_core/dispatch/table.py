"""Lists every operation. Routes, commands, queues and the manual's tables follow from it."""

from pam_core import catalogue
from pam_core.dispatch.operation import Operation
from pam_schemas import options
from pam_schemas.contents import MemoryListing, SearchResult
from pam_schemas.rendering import Rendering

_ROWS = (
    Operation(
        name="validate",
        summary="Validate a PAM file or bundle",
        description="Checks a memory store, conversation, embeddings file or bundle against the "
        "official schemas and the rules of the specification. Several files are checked against "
        "each other.",
        options=options.ValidateOptions,
        reads="upload",
        queue="validations",
        check=catalogue.check_rule_codes,
    ),
    Operation(
        name="convert",
        summary="Convert providers' exports into a PAM bundle",
        description="Takes exports as they were downloaded, and recognises each provider. It "
        "gives a validated bundle and a report of what was carried over.",
        options=options.ConvertOptions,
        offline_options=options.OfflineConvertOptions,
        reads="upload",
        writes="bundle",
    ),
    Operation(
        name="repair",
        summary="Repair an edited store or bundle",
        description="Recomputes hashes, counts and links, and mends faults that have one obvious "
        "answer. The words of memories and messages stay as they are, and the report lists every "
        "change.",
        options=options.RepairOptions,
        reads="one-bundle",
        writes="bundle",
    ),
    Operation(
        name="merge",
        summary="Merge stores, bundles and providers' exports into one bundle",
        description="Takes them in any order. Providers' exports are converted first, incremental "
        "exports are applied to their base, and equal content is kept once.",
        options=options.MergeOptions,
        reads="each-bundle",
        writes="bundle",
    ),
    Operation(
        name="render",
        summary="Render memories as text for an assistant",
        description="Takes stores, bundles and providers' exports, and writes the memories that "
        "are active, valid now and exportable. An invalid input is refused with its report.",
        options=options.RenderOptions,
        reads="merged-bundle",
        result=Rendering,
        needs_attachments=False,
        queue="validations",
    ),
    Operation(
        name="export",
        summary="Export chats and memories for another tool",
        description="Takes stores, bundles and providers' exports, and writes what the destination "
        "imports. The report counts what the destination cannot hold, by reason.",
        options=options.ExportOptions,
        reads="merged-bundle",
        needs_store=False,
        writes="export",
        is_one_file=catalogue.exports_one_file,
        check=catalogue.check_splitting,
    ),
    Operation(
        name="filter",
        summary="Choose, drop and redact memories and chats",
        description="Takes stores, bundles and providers' exports, and gives a valid bundle of "
        "what is kept. What `drop` removes stays away in later merges. Without options, the result "
        "is the input.",
        options=options.FilterOptions,
        reads="unredacted-bundle",
        needs_store=False,
        writes="bundle",
        check=catalogue.check_period,
    ),
    Operation(
        name="extract",
        summary="Add and retire the memories that a model proposes",
        description="Takes a bundle or export, and text files with an assistant's answers to its "
        "digest or its cleanup request. Without those, the operator's model is asked. A memory is "
        "accepted only if its quote stands in one of the user's messages.",
        options=options.ExtractOptions,
        reads="clean-bundle",
        takes_answers=True,
        writes="bundle",
        check=catalogue.check_period,
    ),
    Operation(
        name="edit",
        summary="Add, reword, retract, restore and pin memories",
        description="Takes stores, bundles and providers' exports, and gives a bundle. It deletes "
        "nothing, and no later export or model undoes an edit. One bad edit refuses them all.",
        options=options.EditOptions,
        reads="clean-bundle",
        writes="bundle",
    ),
    Operation(
        name="memories",
        summary="List memories with their ids and dates",
        description="Takes stores, bundles and providers' exports. `edit` takes the short ids.",
        options=options.MemoriesOptions,
        reads="merged-bundle",
        result=MemoryListing,
        needs_attachments=False,
        queue=None,  # over HTTP, a job's memories are listed
    ),
    Operation(
        name="search",
        summary="Search memories and chats",
        description="Takes stores, bundles and providers' exports. Ask a question or give some "
        "words, and the best hits come first.",
        options=options.SearchOptions,
        reads="merged-bundle",
        result=SearchResult,
        needs_store=False,
        queue=None,  # over HTTP, a job's bundle is searched
    ),
    Operation(
        name="sign",
        summary="Sign a store or bundle",
        description="Replaces any signature that the store has. Its memories stay as they are.",
        options=options.NoOptions,
        reads="one-bundle",
        writes="bundle",
        queue=None,  # no route takes a private key
    ),
)

OPERATIONS = {operation.name: operation for operation in _ROWS}
# These operations have a route, and run as jobs.
SERVED = {operation.name: operation for operation in _ROWS if operation.queue}
