"""Lists the readers that `render` writes for, and how a person gives the text to each."""

from pam_schemas.catalogue import TargetInfo

_SECOND_HAND = "These steps are from others' descriptions, and were not tried."
_TEXT_FILE = "memories.txt"

TARGETS = (
    TargetInfo(
        "chatgpt",
        "ChatGPT",
        "Turn on memory under Settings, Personalization. Then paste the text into a new chat.",
        _TEXT_FILE,
        _SECOND_HAND,
    ),
    TargetInfo(
        "claude",
        "Claude",
        "Open Settings, then Capabilities, then Memory, and choose Start import. Paste the text "
        "there. Claude may take a day, and may drop what is not about work. Look at its memory "
        "afterwards, and tell it in a chat to remember what is missing.",
        _TEXT_FILE,
        _SECOND_HAND,
    ),
    TargetInfo(
        "gemini",
        "Gemini",
        "Open Settings and choose Import memory. Paste the text there. Only adults' personal "
        "accounts outside the EEA, the UK and Switzerland have that menu. Otherwise, paste the "
        "text into a new chat, or into the instructions of a Gem.",
        _TEXT_FILE,
        _SECOND_HAND,
    ),
    TargetInfo(
        "system-prompt",
        "Another assistant",
        "Paste the text into its system prompt or custom instructions.",
        _TEXT_FILE,
    ),
    TargetInfo(
        "agents-md",
        "A coding assistant",
        "Save the text as, or add it to, `~/.claude/CLAUDE.md` for Claude Code, "
        "`~/.codex/AGENTS.md` for Codex, or `~/.gemini/GEMINI.md` for Gemini CLI. Codex reads "
        "32 KiB of instructions, so keep well below that.",
        "AGENTS.md",
        "These places are from the makers' documentation, and were not tried.",
    ),
    TargetInfo("markdown", "A plain list", "Open the file in any editor.", "memories.md"),
)
