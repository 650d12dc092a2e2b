"""One module or package for each provider, and the table that lists them."""

from pam_core.importers import (
    ai_studio,
    chatgpt,
    claude,
    copilot,
    deepseek,
    gemini,
    grok,
    mistral,
    open_webui,
    pasted_text,
    perplexity,
)

# A file goes to the first importer that claims it, so the less telling formats stand last.
IMPORTERS = (
    deepseek.IMPORTER,
    perplexity.IMPORTER,
    mistral.IMPORTER,
    open_webui.IMPORTER,
    ai_studio.IMPORTER,
    grok.IMPORTER,
    copilot.IMPORTER,
    gemini.IMPORTER,
    claude.IMPORTER,
    chatgpt.IMPORTER,
)
# It fits any provider, and runs only when the caller names one.
PASTED_TEXT = pasted_text.IMPORTER
