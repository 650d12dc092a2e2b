"""Lists the destinations."""

from pam_core.exporter_kit import Exporter
from pam_core.exporters import (
    chatgpt,
    jsonl,
    librechat,
    markdown,
    mcp_memory,
    memory_list,
    open_webui,
    pam,
    requests,
)
from pam_schemas.options import ExportOptions

_ROWS: tuple[Exporter, ...] = (
    markdown.EXPORTER,
    open_webui.EXPORTER,
    librechat.EXPORTER,
    chatgpt.EXPORTER,
    jsonl.EXPORTER,
    mcp_memory.EXPORTER,
    memory_list.EXPORTER,
    requests.DIGEST,
    requests.CLEANUP,
    pam.EXPORTER,
)

EXPORTERS = {exporter.info.to: exporter for exporter in _ROWS}


def result_name(options: ExportOptions) -> str:
    name = EXPORTERS[options.to].file_name
    return f"{name.rpartition('.')[0]}-parts.zip" if options.max_bytes else name
