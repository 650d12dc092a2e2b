"""Offers exporters a bundle's contents, and its conversations as trees."""

from pam_core.exporter_kit.contents import Contents
from pam_core.exporter_kit.exporter import (
    JSON_ARRAY,
    JSON_LINES,
    Exporter,
    FolderExporter,
    OutputFile,
    RecordExporter,
)
from pam_core.model.conversation import Conversation, Message
from pam_core.model.tree import Tree

__all__ = [
    "JSON_ARRAY",
    "JSON_LINES",
    "Contents",
    "Conversation",
    "Exporter",
    "FolderExporter",
    "Message",
    "OutputFile",
    "RecordExporter",
    "Tree",
]
