"""The vocabulary: PAM documents, reports, jobs and problems, and the official JSON Schemas."""

# The build reads it from here. Asking the installed metadata would slow every start.
VERSION = "0.2.0"
PAM_VERSION = "1.0"
# As `exported_by`, `extractor` and `importer` spell it.
EXPORTER = f"pam-service/{VERSION}"
