"""Works on small uploads in the API process, with no Redis and no storage."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from pam_core.errors import LimitExceeded
from pam_core.runtime import Runtime
from pam_core.sources.archives import HEAD_BYTES, is_packed
from pam_core.sources.inputs import InputFile
from pam_service.api.queries import Options

Result = TypeVar("Result")
Operation = Callable[[Sequence[InputFile], Options, Runtime], Result]

# Up to this size, the work is over before a thread could have taken it.
_EVENT_LOOP_BYTES = 32 * 1024
# What a small archive may unpack to before it counts as a large upload.
_UNPACKED_PER_INLINE_BYTE = 4
_MOST_ENTRIES = 1000


class InlineWork:
    def __init__(self, runtime: Runtime, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self._runtime = runtime
        limits = runtime.limits
        tight_limits = replace(
            limits,
            max_unpacked_bytes=min(
                limits.max_unpacked_bytes, max_bytes * _UNPACKED_PER_INLINE_BYTE
            ),
            max_entries=min(limits.max_entries, _MOST_ENTRIES),
        )
        self._tight_runtime = replace(runtime, limits=tight_limits)
        # One thread: more would only take turns at the interpreter, and crowd out the event loop.
        self._thread = ThreadPoolExecutor(1, "inline")

    async def attempt(
        self, operation: Operation[Options, Result], files: list[InputFile], options: Options
    ) -> Result | None:
        """The result, or None if the upload unpacks to so much that a worker should take it."""
        packed = any(is_packed(file.open().read(HEAD_BYTES)) for file in files)
        if not packed and len(files) == 1 and files[0].size <= _EVENT_LOOP_BYTES:
            return operation(files, options, self._runtime)
        runtime = self._tight_runtime if packed else self._runtime
        try:
            return await asyncio.get_running_loop().run_in_executor(
                self._thread, operation, files, options, runtime
            )
        except LimitExceeded:
            if packed:
                return None
            raise
