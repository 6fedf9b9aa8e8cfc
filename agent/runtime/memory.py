"""Tuning memory for a process that handles one batch after another."""

import ctypes
import gc
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_for_batches() -> None:
    gc.freeze()  # what the start has made lasts, so no collection need look at it
    gc.set_threshold(50_000)  # events hold no cycles, and a batch makes thousands of them
    # By default glibc gives each batch's buffers back to the kernel, and pays page faults to get them again.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_TRIM_THRESHOLD, 16 << 20)
        mallopt(_M_MMAP_THRESHOLD, 2 << 20)
