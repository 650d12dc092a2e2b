"""Gives importers the means to claim files, read them, and say what they hold."""

from pam_core.importer_kit.export import BrokenRecord, Export
from pam_core.importer_kit.importer import Importer
from pam_core.importer_kit.records import (
    Account,
    Chat,
    File,
    ImportedMemory,
    Record,
    Snapshot,
    Turn,
)
from pam_core.importer_kit.sample import FileKind, Sample

__all__ = [
    "Account",
    "BrokenRecord",
    "Chat",
    "Export",
    "File",
    "FileKind",
    "ImportedMemory",
    "Importer",
    "Record",
    "Sample",
    "Snapshot",
    "Turn",
]
