"""Fuzzes the readers: `python -m benchmarks.fuzz json|archives|html|texts`.

An input fails if it raises an error that is not ours, or takes too much CPU time or memory for its
size. Further arguments go to libFuzzer. Keep each input that fails as a test.
"""

import gzip
import io
import json
import resource
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import atheris
import psutil

with atheris.instrument_imports(include=["pam_core"], exclude=["pam_core.validation"]):
    import pam_core.importers
    import pam_core.operations.convert  # noqa: F401
    from pam_core.dispatch.offline import run_offline
    from pam_core.errors import LimitExceeded, PamError, UnreadableArchive
    from pam_core.limits import MIB, Limits
    from pam_core.runtime import Runtime
    from pam_core.sources import InputFile, open_source
    from pam_core.sources.json_reader import JsonReader, JsonSyntaxError

from benchmarks.inputs import packing, smallest

# What any input may take, and what each of its bytes adds. Tracing makes all code slower.
FREE_SECONDS, SECONDS_PER_BYTE = 0.5, 100e-6
FREE_MEMORY, MEMORY_PER_BYTE = 32 * MIB, 2048
# What stands between two of these marks is repeated, so that a cost beyond linear shows.
REPEAT, REPEATED_BYTES = b"\xfe\xff", 32 * 1024
LIMITS = Limits(max_unpacked_bytes=1 << 20, max_entries=1000)
DOCUMENT = (
    b'{"a": [{"id": 1, "t": "x\\ud83d\\"]"}, {"id": [{"id": 2}]}, -1.5e3], "b": [{"id": null}]}'
)
NOT_JSON = object()


class Trickle(io.BytesIO):
    def __init__(self, data: bytes, step: int) -> None:
        super().__init__(data)
        self._step = step

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(self._step)


def parsed(data: bytes) -> object:
    """Latin-1, since the reader leaves the check of UTF-8 to whoever decodes a slice."""

    def refuse(constant: str) -> None:
        raise ValueError(constant)

    return json.loads(data.decode("latin-1"), parse_constant=refuse, parse_int=str, parse_float=str)


def rebuilt(reader: JsonReader) -> object:
    if reader.peek() == b"[":
        return [item for run in reader.runs() for item in parsed(run.data)]
    if reader.peek() == b"{":
        return {key: rebuilt(reader) for key, _ in reader.fields()}
    return parsed(reader.value().data)


def fuzz_json(data: bytes) -> None:
    """The reader accepts what the standard library does, and finds the same values."""
    data = bytes(byte & 0x7F for byte in data)
    expected = found = NOT_JSON
    with suppress(ValueError):
        expected = parsed(data)
    for step in (3, 4096):
        with suppress(JsonSyntaxError):
            reader = JsonReader(Trickle(data, step), LIMITS)
            value = rebuilt(reader)
            reader.end()
            found = value
        assert found == expected
        with suppress(JsonSyntaxError):
            reader = JsonReader(Trickle(data, step), LIMITS, lenient=True)
            for _ in reader.elements():
                reader.value()


def fuzz_archives(data: bytes) -> None:
    """Whatever the bytes, the members have their stated sizes, or the error is one of ours."""
    upload = [InputFile.of_bytes("upload", data)]
    with (
        suppress(UnreadableArchive, LimitExceeded),
        open_source(upload, Runtime(limits=LIMITS)) as source,
    ):
        source.unpack()
        assert all(len(member.read()) == member.size for member in source.members)


def archive_seeds() -> list[bytes]:
    def zipped(name: str, data: bytes, method: int) -> bytes:
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w", method) as archive:
            archive.writestr(name, data)
            with archive.open("é/large", "w", force_zip64=True) as entry:
                entry.write(b"data")
        return out.getvalue()

    files = {f"é/{'a' * 100}.json": DOCUMENT}
    pax, gnu = (packing.tarred(files, f)[:3072] for f in (tarfile.PAX_FORMAT, tarfile.GNU_FORMAT))
    deflated = zipped("a.json", DOCUMENT, zipfile.ZIP_DEFLATED)
    return [
        *(pax, gnu, gzip.compress(pax), packing.zstandard(gnu), packing.zstandard(DOCUMENT)),
        *(deflated, zipped("a.zip", deflated, zipfile.ZIP_STORED)),
        packing.deflate64_zip("a.json", b"[[],", 1, b"[]]"),
        b"P" + b"12 path=a/b\n" + REPEAT + b"9 size=0\n" + REPEAT,
    ]


def with_tar_checksums(data: bytes) -> bytes:
    """Mutation seldom gets one right. What follows a first "P" becomes a pax header."""
    if data.startswith(b"P") and not data.startswith(b"PK"):
        return packing.tar_header(tarfile.XHDTYPE, data[1:]) + packing.tarred({"a": b""})
    whole = bytearray(data)
    for start in range(0, len(data) - 511, 512):
        if data.startswith(b"ustar", start + 257):
            whole[start + 148 : start + 156] = b" " * 8
            whole[start + 148 : start + 155] = b"%06o\0" % sum(whole[start : start + 512])
    return bytes(whole)


class Form(NamedTuple):
    """A kind of file, as made around the fuzzer's bytes."""

    name: str
    make: Callable[[bytes], bytes]
    seeds: list[bytes]


def fuzz_conversion(forms: list[Form], data: bytes) -> None:
    """The first byte picks the form. The result is a valid bundle, or a refusal of ours."""
    form = forms[sum(data[:1]) % len(forms)]
    upload = [InputFile.of_bytes(form.name, form.make(data[1:]))]
    with suppress(PamError):
        assert run_offline("convert", upload, {}, Runtime(limits=LIMITS)).valid


def conversions(*forms: Form) -> tuple[Callable[[bytes], None], list[bytes]]:
    seeds = [bytes([number]) + seed for number, form in enumerate(forms) for seed in form.seeds]
    return partial(fuzz_conversion, list(forms)), seeds


def around_text(make: Callable[[str], bytes]) -> Callable[[bytes], bytes]:
    return lambda data: make(data.decode(errors="replace"))


def repeating(before: bytes, repeated: bytes, after: bytes = b"") -> bytes:
    return REPEAT.join((before, repeated, after))


REPLIES = [
    b'<h2>a</h2><p><b>b</b> <a href="https://google.com/url?q=http://c">c</a><img src="d" alt=e>',
    b"<table><tr><td colspan=2><ul><li>a<li><pre><code>b</code></pre></ul></table><!-- c -->",
    b"<blockquote><svg><g/></svg><select><option>a</select><template><sup>b</sup></template>",
    repeating(b"<p>", b"<i>some words of a reply</i><br>", b"<img>"),
]
PAGE = smallest.gemini_page("<p>a</p>", "b<br>c")
# It loads the date parser's languages, which happens once in a process.
PAGE_WITH_ODD_DATE = PAGE.replace(b"Jan", b"Qzx").replace(b"UTC", b"UzTC")
PROSE = [
    b"# About me\n\n- **Name:** Ada\n  - likes [tea](http://a)\n1. [2026-01-02] - Uses `vim`\n",
    b"## Preferences\n| a | b |\n|---|---|\n| I like | tea |\n\n> I live in Oslo.\n```\nx\n```\n",
    repeating(b"# Memories\n- The user likes ", b"very, very ", b"hot tea.\n"),
]
WORKBOOK = packing.workbook_parts("Memory", smallest.MEMORY_ROWS)
SHEET = "xl/worksheets/sheet1.xml"
TARGETS = {
    "json": (fuzz_json, [DOCUMENT]),
    "archives": (lambda data: fuzz_archives(with_tar_checksums(data)), archive_seeds()),
    "html": conversions(
        Form("MyActivity.json", around_text(smallest.gemini), REPLIES),
        Form("MyActivity.html", bytes, [PAGE, PAGE_WITH_ODD_DATE]),
        Form("chat.html", bytes, [smallest.chatgpt_viewer(smallest.chatgpt("a &lt; b", "c"))]),
    ),
    "texts": conversions(
        Form("memories.md", bytes, PROSE),
        Form("session.jsonl", bytes, [b"".join(smallest.claude_code_line("a", n) for n in (0, 1))]),
        Form("rollout.jsonl.zst", packing.zstandard, [smallest.codex()]),
        Form("a.xlsx", lambda xml: packing.zipped(WORKBOOK | {SHEET: xml}), [WORKBOOK[SHEET]]),
    ),
}


def within_cost(fuzz: Callable[[bytes], None], data: bytes) -> None:
    if len(parts := data.split(REPEAT, 2)) == 3 and parts[1]:
        data = parts[0] + parts[1] * (REPEATED_BYTES // len(parts[1])) + parts[2]
    held, peak, started = psutil.Process().memory_info().rss, peak_memory(), time.process_time()
    fuzz(data)
    seconds = time.process_time() - started
    assert seconds < FREE_SECONDS + SECONDS_PER_BYTE * len(data), (seconds, len(data))
    if peak_memory() > peak:
        memory = peak_memory() - held
        assert memory < FREE_MEMORY + MEMORY_PER_BYTE * len(data), (memory, len(data))


def peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def main(target: str, *options: str) -> None:
    fuzz, seeds = TARGETS[target]
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
            fuzz(seed)  # What is loaded on first use is no input's cost.
        # The timeout is on the clock, and only for an input that never ends.
        defaults = ["-max_total_time=600", "-timeout=300", "-rss_limit_mb=500"]
        defaults += [f"-max_len={400 if target == 'json' else 4096}", "-print_final_stats=1"]
        atheris.Setup([sys.argv[0], corpus, *defaults, *options], partial(within_cost, fuzz))
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
