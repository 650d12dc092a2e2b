"""Lists the importers. Each provider has a module or a package."""

from pam_core.importers import (
    ai_studio,
    chatgpt,
    claude,
    claude_code,
    codex,
    copilot,
    deepseek,
    gemini,
    grok,
    knowledge_graph,
    librechat,
    memory_files,
    memory_list,
    mistral,
    open_webui,
    pasted_text,
    perplexity,
    qwen,
)

# A file goes to the first importer that claims it, so the less telling formats stand last.
IMPORTERS = (
    claude_code.IMPORTER,
    codex.IMPORTER,
    librechat.IMPORTER,
    deepseek.IMPORTER,
    perplexity.IMPORTER,
    mistral.IMPORTER,
    qwen.IMPORTER,
    open_webui.IMPORTER,
    ai_studio.IMPORTER,
    grok.IMPORTER,
    copilot.IMPORTER,
    gemini.IMPORTER,
    claude.IMPORTER,
    chatgpt.IMPORTER,
    knowledge_graph.IMPORTER,
    memory_list.IMPORTER,
    memory_files.IMPORTER,
)
# It fits any provider, and runs only when the caller names one.
PASTED_TEXT = pasted_text.IMPORTER
