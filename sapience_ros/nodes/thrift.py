"""Keeping the nodes' processes small."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import sys
from collections.abc import Iterator

M_MMAP_THRESHOLD, LARGE_BYTES = -3, 128 * 1024
PR_SET_THP_DISABLE = 41
BLAS = "scipy.linalg.cython_blas"


def hold_only_written_memory() -> None:
    """Have this process give back the memory that held a checkpoint, and take none for an unwritten table."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_THRESHOLD, LARGE_BYTES)
    libc.prctl(PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def settle() -> None:
    """Give back what starting up has left, and have no later collection visit what it keeps.

    Such a visit would hold up a tick, and would copy each page that is shared with a fork.
    """
    gc.collect()
    gc.freeze()
    ctypes.CDLL(None).malloc_trim(0)


@contextlib.contextmanager
def without_scipy() -> Iterator[None]:
    """Keep numba from importing SciPy, if that is installed, as it loads its first kernel. Ours need none."""
    hidden = {"scipy.linalg", BLAS} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
