"""The checked writer says of a bundle what validating its bytes says."""

import io
import zipfile

import pytest

from pam_core.bundles.writer import BundleWriter
from pam_core.documents.writers.zips import ZipWriter
from pam_core.sources import InputFile, open_source
from pam_core.sources.deflated import deflate
from pam_core.spec.integrity import seal
from tests.support.conversion import unzipped
from tests.support.validation import changed, conversation, embeddings, message, store, validate

SOUND = {"conversations/c1.json": conversation(), "embeddings.json": embeddings()}
FAULTY = {
    "conversations/c1.json": conversation({"title": 7, "messages/3": message("d", "z")}),
    "conversations/unlisted.json": conversation({"id": "c2"}),
    "embeddings.json": embeddings({"embeddings/0/dimensions": 3}),
}


@pytest.mark.parametrize("indented", [False, True])
@pytest.mark.parametrize(("documents", "codes"), [(SOUND, 1), (FAULTY, 6)])
def test_checking_while_writing_finds_what_reading_finds(documents, codes, indented):
    stream, faulty_store = io.BytesIO(), changed(store(), {"memories/1/embedding_ref": "gone"})
    seal(faulty_store)
    with open_source([]) as source, ZipWriter(stream) as out:
        writer = BundleWriter(source, loose=False)
        for path, document in (documents | {"memory-store.json": faulty_store}).items():
            writer.add_document(path, document, indented=indented)
        report = writer.validate()
        writer.write(out)

    assert len(report.counts) == codes
    assert report == validate(stream.getvalue())


def test_a_path_is_written_once():
    with open_source([InputFile.of_bytes("a", b"1")]) as source:
        writer = BundleWriter(source, loose=False)
        writer.add("attachments/a", source.members[0])
        with pytest.raises(ValueError, match="one path"):
            writer.add("attachments/a", source.members[0])


@pytest.mark.parametrize("limit", [zipfile.ZIP64_LIMIT, 10])
def test_a_zip_holds_files_of_known_and_unknown_size(limit, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", limit)
    stream, data = io.BytesIO(), "Grüße ".encode() * 100
    with ZipWriter(stream) as out:
        out.add("known.txt", [data], len(data))
        out.add("größe.bin", [data[:7], data[7:]], None, compress=False)
        out.add_deflated("ahead.txt", deflate([data]))
        out.add_deflated("empty.txt", deflate([]))

    names = ["known.txt", "größe.bin", "ahead.txt"]
    assert unzipped(stream.getvalue()) == dict.fromkeys(names, data) | {"empty.txt": b""}
