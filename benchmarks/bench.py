"""What every scenario works with: cached inputs, a fresh service, and a table to print."""

import hashlib
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from tests.support.service import TEST_SETTINGS, Service

Maker = Callable[[Path, int], None]
OUR_PROGRAMS = Path(sys.executable).parent


@dataclass(frozen=True)
class Bench:
    """The command line's options. `__main__.py` says what each means."""

    folder: Path
    runs: int
    only: tuple[str, ...] = ()
    sizes: tuple[str, ...] = ()
    via: tuple[str, ...] = ()
    baseline: Path | None = None
    convoviz: Path | None = None
    exports: Mapping[str, Path | None] = field(default_factory=dict)

    def checkouts(self) -> dict[str, Path]:
        """Give the folder of each version's programs, by the prefix of its label."""
        other = {"baseline ": self.baseline / ".venv" / "bin"} if self.baseline else {}
        return {"": OUR_PROGRAMS} | other

    def wants(self, name: str) -> bool:
        return any(fnmatch(name, pattern) for pattern in self.only or ["*"])

    def input(self, make: Maker, count: int) -> Path:
        # The folder's name follows the generators' source, so a change to them makes new inputs.
        sources = sorted(Path(__file__).with_name("inputs").glob("*.py"))
        cache = (
            self.folder / hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]
        )
        path = cache / f"{make.__module__.rpartition('.')[2]}-{make.__name__}-{count}.json"
        if not path.exists():
            print(f"making {path.name}", file=sys.stderr)
            cache.mkdir(exist_ok=True)
            with self.scratch() as scratch:
                make(scratch / "draft", count)
                shutil.move(scratch / "draft", path)
        return path

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            yield Path(folder)

    @contextmanager
    def service(self, programs: Path = OUR_PROGRAMS, **settings: object) -> Iterator[Service]:
        """Run `pam-service serve` from `programs`, with its default settings but for these."""
        with self.scratch() as home:
            service = Service(home, **dict.fromkeys(TEST_SETTINGS, "") | settings)
            service.command[0] = str(programs / "python")
            with service:
                service.wait_until_listening()
                service.wait_until(lambda: service.client.get("/readyz").is_success)
                yield service


def megabytes(path: Path) -> str:
    size = sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()) / 1e6
    return f"{size:,.0f} MB" if size > 10 else f"{size:.2g} MB"


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
