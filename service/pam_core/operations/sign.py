"""Sign: a valid store or bundle, whose memories and other files stay as they are."""

from dataclasses import replace

from pam_core.bundles.reader import BundleReader
from pam_core.bundles.saving import checksum_for
from pam_core.bundles.writer import BundleWriter, made_file
from pam_core.documents.decoding import SURROGATE
from pam_core.documents.layout import STORE_FILE
from pam_core.errors import InvalidInput, InvalidOption
from pam_core.model import Json
from pam_core.operations import Task
from pam_core.reporting.rules import quoted
from pam_core.spec.integrity import seal
from pam_schemas.report import Report


def run(task: Task[object]) -> Report:
    """Sign with the runtime's signer, in place of any signature that the store has."""
    signer, reader = task.runtime.signer_for(True), task.reader
    name = reader.store_path
    if name is None or (store := reader.document(name)) is None:
        raise reader.no_store()
    _require_valid(reader, name, store)
    # The result may take the place of the input.
    if task.left_out:
        raise InvalidOption(
            f"{quoted(task.left_out[0])} is a link or lies outside the bundle, and would be lost. "
            "Move it away, or sign the bundle's own folder."
        )
    seal(store, signer, checksum_for(store, task.source, reader))
    writer = BundleWriter(task.source, loose=reader.loose)
    writer.add_all_but_store(reader)
    writer.add_document(STORE_FILE, store, indented=True)
    report = reader.excusing_lost_embeddings(writer.validate())
    writer.write(task.output)
    return report


def _require_valid(reader: BundleReader, name: str, store: Json) -> None:
    report = reader.validate()
    # Such a string has no UTF-8, and so cannot be signed as it is written.
    if any(warning.code == SURROGATE.code and warning.file == name for warning in report.warnings):
        raise _refusal(report)
    if report.valid:
        return
    if store.pop("signature", None) is None or any(
        error.code.startswith("json-") for error in report.errors
    ):
        raise _refusal(report)
    file = made_file(name, store, reader.source.scratch, indented=True)
    unsigned = replace(reader.files[name], size=file.size, open=file.open)
    if not reader.with_file(name, unsigned).validate().valid:
        raise _refusal(report)


def _refusal(report: Report) -> InvalidInput:
    return InvalidInput(
        "Only a valid store is signed. Repair it first, or mend what the report lists.", report
    )
