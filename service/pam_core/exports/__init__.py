"""What importers are written with: how to claim files, read them, and say what they hold."""

from pam_core.exports.export import BrokenRecord, Export
from pam_core.exports.importer import FileKind, Importer
from pam_core.exports.records import Account, Chat, Fact, File, Record, Turn
from pam_core.exports.sample import Sample

__all__ = [
    "Account",
    "BrokenRecord",
    "Chat",
    "Export",
    "Fact",
    "File",
    "FileKind",
    "Importer",
    "Record",
    "Sample",
    "Turn",
]
