"""Short readings of a converted bundle, to compare with what an export said."""

import base64

from tests.support.conversion import text_of

PNG_BASE64 = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAwAACAAHKs/2PAAAAABJRU5ErkJggg=="
)
PNG = base64.b64decode(PNG_BASE64)


def transcript(result):
    """Every text in order, with its role; reasoning counts as the role "thought"."""
    return [
        ("thought" if message.get("is_thought") else message["role"], text_of(message))
        for message in result.messages
        if text_of(message)
    ]


def saying(result, text):
    """The one message that holds the text."""
    (message,) = [message for message in result.messages if text in text_of(message)]
    return message


def times_written(result, text):
    """How often the text stands in the conversations, raw metadata included."""
    return repr(result.conversations).count(text)


def tool_calls(result):
    return [call for message in result.messages for call in message.get("tool_calls", [])]


def skipped(result):
    return {kind: count for kind, count in result.report.conversion.skipped.items() if count}
