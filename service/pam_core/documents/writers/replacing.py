"""Decides which existing file a result may replace: only an earlier result of its own kind."""

import re
import zipfile
from pathlib import Path

from pam_core.documents.kinds import GLANCE_BYTES, looks_like_pam
from pam_core.documents.layout import STORE_FILE, belongs_in_bundle
from pam_core.errors import InvalidOption
from pam_core.sources.members import clean_path, is_litter
from pam_core.sources.zips import LOOSE_COMMENT

# Our files of records have one on each line, with no spaces. The first key tells the destination.
_RECORDS = re.compile(rb'(?:\[\n)?\{"\w+":(?=\S)')
_UNDATED = zipfile.ZipInfo().date_time
_STREAMED = 0x08


def require_replaceable(out: Path, result: Path | None = None) -> None:
    """Refuse unless `out` is absent, or holds no kind of thing that `result` lacks.

    Before there is a result, refuse a file that no result could replace.
    """
    if not out.exists():
        return
    if not out.is_file():
        raise InvalidOption(f"{out} is a folder, a device or a pipe. Name a file.")
    old = _kinds_in(out)
    if old is None or (result and not old <= (_kinds_in(result) or set())):
        raise InvalidOption(
            f"{out} exists, and holds something other than an earlier result of this kind. "
            "Name another output, or remove that file first."
        )


def _kinds_in(path: Path) -> set[str] | None:
    """Give None for a file that is neither PAM nor an export as we write it."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(100)
        file.seek(max(size - 1, 0))
        ends_line = file.read() == b"\n"
    if head in (b"", b"[]\n"):
        return set()
    if head.startswith(b"PK"):
        return _kinds_in_zip(path)
    if looks_like_pam(lambda: path.open("rb"), GLANCE_BYTES if _RECORDS.match(head) else size):
        return {"document"}
    return {records[0].decode()} if ends_line and (records := _RECORDS.match(head)) else None


def _kinds_in_zip(path: Path) -> set[str] | None:
    """Each file that a bundle has beside its own counts as a kind, so that none is lost."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            if archive.comment == LOOSE_COMMENT:
                return {"bundle"}
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return None
    names = [name for entry in entries if not is_litter(name := clean_path(entry.filename))]
    if stores := [name for name in names if name.rpartition("/")[2] == STORE_FILE]:
        root = min(stores, key=len).removesuffix(STORE_FILE)
        paths = (
            name.removeprefix(root) if name.startswith(root) else f"../{name}" for name in names
        )
        return {"bundle", *(f"/{path}" for path in paths if not belongs_in_bundle(path))}
    # Other programs date their entries, and seek back to write each one's size.
    is_ours = all(entry.date_time == _UNDATED and entry.flag_bits & _STREAMED for entry in entries)
    return {"export"} if is_ours else None
