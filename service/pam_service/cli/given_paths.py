"""Names a report's files as the command line did, which is where editors and code hosts look."""

import os
from collections import Counter
from functools import cached_property
from pathlib import Path

from pam_core.documents.layout import STORE_FILE
from pam_core.sources.inputs import NamedPath
from pam_core.sources.members import clean_path
from pam_schemas.report import Report
from pam_service.cli.parameters import Sources


class GivenPaths:
    def __init__(self, sources: Sources) -> None:
        names = _distinct_names([source for source in sources if isinstance(source, Path)])
        self._paths = {name: path for path, name in names.items()}
        self.sources = [NamedPath(names[s], s) if isinstance(s, Path) else s for s in sources]

    def restore_in(self, report: Report) -> None:
        is_one_bundle = report.kind == "bundle" and not report.inputs
        restored = self._in_bundle if is_one_bundle else self._as_given
        for finding in (*report.errors, *report.warnings, *report.notes):
            finding.file = finding.file and restored(finding.file)
        for verdict in report.inputs or ():
            verdict.name = self._as_given(verdict.name)

    def _in_bundle(self, name: str) -> str:
        """A single bundle's files are named from its root, which may lie deep in a folder."""
        paths = (root / name for root in self._roots)
        return next((path.as_posix() for path in paths if os.path.isfile(path)), name)

    @cached_property
    def _roots(self) -> list[Path]:
        folders = [path for path in self._paths.values() if path.is_dir()]
        stores = (store for folder in folders for store in folder.rglob(STORE_FILE))
        return [*sorted((store.parent for store in stores), key=lambda p: len(p.parts)), *folders]

    def _as_given(self, name: str) -> str:
        start = name
        while start and start not in self._paths:
            start = start.rpartition("/")[0]
        if not start:
            return name
        return (self._paths[start] / name.removeprefix(start).lstrip("/")).as_posix()


def _distinct_names(paths: list[Path]) -> dict[Path, str]:
    """Name each path by its last part, or by more of it where two would be alike."""
    names = {
        path: clean_path(path.resolve().name if path.is_dir() else path.name) for path in paths
    }
    for longer in (Path, Path.resolve):
        uses = Counter(names.values())
        names |= {
            path: clean_path(longer(path).as_posix())
            for path, name in names.items()
            if uses[name] > 1 or not name
        }
    return names
