"""Process-wide settings. Only entry points apply them; importing the package changes nothing."""

import ctypes
import gc
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def configure_process() -> None:
    """Tunes oneDNN and the allocator for tensors of ever-changing shapes; quiets transformers."""
    # oneDNN caches a kernel for each shape, and a thousand of them pin gigabytes of the heap.
    for name in "ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY":
        os.environ.setdefault(name, "128")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # it lists every unused weight
    # By default glibc returns each large tensor to the kernel, and page-faults it in again.
    if glibc := _load_glibc():
        glibc.mallopt(_M_MMAP_THRESHOLD, 1 << 30)
        glibc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def release_memory() -> None:
    """Collects garbage, and returns the heap's free pages to the operating system."""
    gc.collect()
    if glibc := _load_glibc():
        glibc.malloc_trim(0)


def _load_glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
