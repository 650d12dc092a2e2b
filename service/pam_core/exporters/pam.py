"""The copy of a bundle to hand to someone else. The export operation writes it as a bundle."""

from pam_core.exporter_kit import Exporter
from pam_schemas.catalogue import ExporterInfo

EXPORTER = Exporter(
    info=ExporterInfo(
        to="pam",
        name="PAM copy to hand over",
        result="A valid PAM bundle, as a ZIP or folder.",
        keeps="Every chat with its attachments, and the current memories.",
        lacks="Retired memories, account ids, a signature, and the record of what you dropped. "
        "Keep your own bundle as your archive, since merging this copy lets dropped things return.",
        how_to_import="Give it to any person or tool that reads PAM.",
        tried=True,
        evidence="The official schemas and the official SDK accept it in every CI run.",
    ),
    file_name="pam-copy.zip",
)
