"""The vocabulary: PAM documents, reports, jobs and problems, and the official JSON Schemas."""

from importlib.metadata import version

VERSION = version("pam-service")
PAM_VERSION = "1.0"
# As `exported_by`, `extractor` and `importer` spell it.
EXPORTER = f"pam-service/{VERSION}"
