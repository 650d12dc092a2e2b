"""Reads the markup in a reply, which Codex's apps hide or show in their own way."""

import re
from collections.abc import Iterator

from pam_core.importer_kit import Turn
from pam_core.importer_kit.content import tool_call
from pam_core.importer_kit.injected_text import inside, words_in_refusal
from pam_core.importer_kit.records import reread

# A session imported from another assistant has its tool use as text, and ends with a marker.
_IMPORTED_STEP = re.compile(
    r"^\[external_agent_tool_(call|result)(?:: ([^\]\n]{0,200}))?\]\n"
    r"(.*?)(?:^\[/external_agent_tool_\1\]|\Z)",
    re.DOTALL | re.MULTILINE,
)
_IMPORTED = "<EXTERNAL SESSION IMPORTED>"
_MARKUP = re.compile(
    r"(?P<code>^```.*?(?:^```|\Z))"
    r"|(?P<frame>^</?proposed_plan>\n?|</proposed_plan>$)"
    r"|<oai-mem-citation>\s*+<.*?(?:</oai-mem-citation>|\Z)"
    r"|^<heartbeat>\s*+<.*?(?:</heartbeat>|\Z)"
    # A code comment is a finding of a review, and so belongs to the reply.
    r"|^::(?!code-comment)[\w-]++\{[^\n]*\}[ \t]*+$",
    re.DOTALL | re.MULTILINE,
)
_SIGNS = ("[external_agent_tool_", _IMPORTED, "proposed_plan>", "<oai-mem-", "<heartbeat>", "::")


def reply_turns(text: str) -> list[Turn]:
    plain = [Turn("assistant", text)]
    if not any(sign in text for sign in _SIGNS):
        return plain
    turns = list(_turns(text)) or [Turn("system", text)]
    return plain if turns == [Turn("assistant", text.strip())] else reread(turns)


def _turns(text: str) -> Iterator[Turn]:
    position = 0
    for step in _IMPORTED_STEP.finditer(text):
        yield from _spoken(text[position : step.start()])
        position, body = step.end(), step[3].removesuffix("\n")
        if step[1] == "call":
            call = tool_call(step[2] or "", None, body.removeprefix("input: "))
            yield Turn("assistant", tool_calls=[call])
        else:
            yield Turn("tool", body, raw={"is_error": True} if step[2] else None)
            if step[2] and (words := words_in_refusal(body)):
                yield Turn("user", words)
    yield from _spoken(text[position:])


def _spoken(text: str) -> Iterator[Turn]:
    hidden = []

    def shown(markup: re.Match[str]) -> str:
        if markup.lastgroup:
            return markup["code"] or ""
        message = inside("message", markup[0])
        hidden.append(markup[0].replace(message, "", 1))
        return message

    text = text.strip()
    if words := _MARKUP.sub(shown, text.removesuffix(_IMPORTED)).strip():
        yield Turn("assistant", words, raw={"hidden_markup": hidden} if hidden else None)
    elif hidden:
        yield Turn("system", text.removesuffix(_IMPORTED))
    if text.endswith(_IMPORTED):
        yield Turn("system", _IMPORTED)
