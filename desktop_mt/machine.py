"""How to use this computer's cores, memory and accelerator."""

import ctypes
import os
import platform
import re
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import torch

from desktop_mt.errors import UserError

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" and platform.libc_ver()[0] == "glibc" else None
_TRIM_THRESHOLD, _MAPPING_THRESHOLD, _MOST_MAPPINGS, _MOST_ARENAS = -1, -3, -4, -8
_WHILE_TRANSLATING = {
    _TRIM_THRESHOLD: 256 << 20,
    _MAPPING_THRESHOLD: 32 << 20,
    _MOST_MAPPINGS: 65536,
}
_WHILE_TRAINING = {_TRIM_THRESHOLD: 2**31 - 1, _MOST_MAPPINGS: 0}
_training = threading.Event()


def _set_allocator(options: dict[int, int]) -> None:
    for option, value in options.items():
        if _LIBC:
            _LIBC.mallopt(option, value)


@cache
def _prepare_allocator() -> None:
    """Only the main arena can keep large blocks, so all threads use it."""
    _set_allocator({_MOST_ARENAS: 1, **_WHILE_TRANSLATING})


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """Stop glibc from handing large blocks back, which costs a page fault for each next use.

    This suits training, whose blocks are alike. Decoding's are not, and would scatter the heap.
    """
    _prepare_allocator()
    _set_allocator(_WHILE_TRAINING)
    _training.set()
    try:
        yield
    finally:
        _training.clear()
        _set_allocator(_WHILE_TRANSLATING)
        return_freed_memory()


def return_freed_memory() -> None:
    if _LIBC and not _training.is_set():
        _LIBC.malloc_trim(0)


def cores() -> int:
    """As many workers as help: past eight, they mostly wait for the interpreter."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 8)


def choose_device(name: str | None = None) -> torch.device:
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cpu" or (re.fullmatch(r"cuda(:\d+)?", str(name)) and torch.cuda.is_available()):
        return torch.device(str(name))
    raise UserError(
        f"The device “{name}” is not available here. Use cpu, or cuda with an NVIDIA GPU."
    )


def use_threads(count: int) -> None:
    """Set up the calling thread for numeric work."""
    torch.get_num_threads()  # torch resets a thread's count on first use, so use it first
    torch.set_num_threads(count)
    torch.set_flush_denormal(True)


def worker_pool(workers: int) -> ThreadPoolExecutor:
    """Workers of one thread each. Unlike an OpenMP team, they do well on shared cores."""
    _prepare_allocator()
    return ThreadPoolExecutor(workers, "numeric", initializer=use_threads, initargs=(1,))


def training_dtype(device: torch.device) -> torch.dtype:
    """bf16 where the hardware has it. Emulated, it is far slower than fp32."""
    if device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        fast = (
            device.type == "cpu"
            and torch.backends.cpu.get_cpu_capability() == "AVX512"
            and torch.cpu._is_avx512_bf16_supported()
        )
    return torch.bfloat16 if fast else torch.float32
