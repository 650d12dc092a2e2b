"""Interpreter settings for a process that does one operation and ends."""

import atexit
import gc


def tune_for_one_operation() -> None:
    # Decoding makes millions of objects and next to no cycles; the default is 700.
    gc.set_threshold(500_000)
    # Once it has freed a block this large, glibc reuses smaller ones and stops mapping each anew.
    bytes(4 << 20)
    # Python would look through all objects once more as it ends.
    atexit.register(gc.freeze)
