"""Interpreter settings for a process that does one operation and ends."""

import atexit
import gc
import sys


def tune_for_one_operation() -> None:
    # Decoding makes millions of objects and next to no cycles; the default is 700.
    gc.set_threshold(500_000)
    # Python would look through all objects once more as it ends.
    atexit.register(gc.freeze)
    # The thread that deflates needs the interpreter for an instant after each file; the default
    # would keep it waiting for 5 ms.
    sys.setswitchinterval(0.0002)
