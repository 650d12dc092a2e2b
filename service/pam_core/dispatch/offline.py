"""Runs an operation on this machine's files, with options as keyword arguments."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from pam_core.dispatch.operation import Operation
from pam_core.dispatch.running import perform
from pam_core.dispatch.table import OPERATIONS
from pam_core.documents.layout import STORE_FILE
from pam_core.documents.writers.paths import write_one_file, write_to_path
from pam_core.errors import InvalidOption, UnusableFile
from pam_core.runtime import Runtime
from pam_core.sources import Input, InputFile
from pam_core.sources.inputs import NamedPath

Location = str | os.PathLike[str]
Given = Location | bytes | InputFile | NamedPath


def run_offline(
    name: str,
    sources: Sequence[Given],
    options: Mapping[str, Any],
    runtime: Runtime,
    out: Location | None = None,
) -> Any:
    """Give the operation's result. After an error, there is nothing new at `out`."""
    operation = OPERATIONS[name]
    if not sources:
        raise InvalidOption("Name at least one file, folder or archive.")
    inputs = list(map(_input, sources))
    chosen = _options(operation.offline_options or operation.options, options)

    def check(result: Path) -> None:
        from pam_core.dispatch.overwriting import require_nothing_lost  # Few commands get here.

        if out is not None and not is_input:
            require_nothing_lost(name, inputs, Path(out), result)

    try:
        if out is None:
            return perform(operation, inputs, chosen, runtime)
        is_input = _protect_inputs(operation, sources, Path(out))
        write = partial(write_to_path, check=check)
        with (write_one_file if operation.is_one_file(chosen) else write)(Path(out)) as writer:
            return perform(operation, inputs, chosen, runtime, writer)
    except OSError as error:
        raise UnusableFile.of(error) from error


def _protect_inputs(operation: Operation, sources: Sequence[Given], out: Path) -> bool:
    """Tell whether the output is an input too, and refuse it if that input would be lost."""
    is_input, real = False, Path(os.path.realpath(out))
    places = [path for path in (real, *real.parents) if path.exists()]
    # Convert reads no PAM, so it would not carry over a bundle that is among its inputs.
    carries_nothing = operation.writes == "export" or operation.reads == "upload"
    for source in sources:
        if isinstance(source, InputFile):
            continue
        if isinstance(source, bytes):  # such as standard input, which may come from the output
            is_replaced = real.is_file() and real.stat().st_size == len(source) > 0
            is_replaced = is_replaced and real.read_bytes() == source
        else:
            path = source.path if isinstance(source, NamedPath) else Path(source)
            is_replaced = real.is_file() and real.samefile(path)
            if path.is_dir() and any(map(path.samefile, places)):
                _require_place_in_folder(operation, path, places)
        is_input |= is_replaced
    if is_input and carries_nothing:
        raise InvalidOption(f"{out} is also an input, and would be lost. Name another output.")
    return is_input


def _require_place_in_folder(operation: Operation, folder: Path, places: list[Path]) -> None:
    """A later run recognises a bundle there as one, unless it lies among another bundle's files."""
    if operation.writes == "export" or any(
        place.name in ("attachments", "conversations") and (place.parent / STORE_FILE).exists()
        for place in places
    ):
        raise InvalidOption(
            f"The output lies inside the input folder {folder}, where a later run would read it as "
            "part of the input. Name an output outside that folder."
        )


def _input(source: Given) -> Input:
    if isinstance(source, bytes):
        return InputFile.of_bytes("upload", source)
    return source if isinstance(source, InputFile | NamedPath) else Path(source)


def _options(kind: type[Struct], given: Mapping[str, Any]) -> Struct:
    if unknown := sorted(given.keys() - set(kind.__struct_fields__)):
        known = ", ".join(kind.__struct_fields__)
        raise InvalidOption(f"There is no option `{unknown[0]}`. Choose from: {known}.")
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        raise InvalidOption(f"An option has a wrong value. {error}.".replace("`$.", "`")) from error
