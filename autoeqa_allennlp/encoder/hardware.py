"""Detects which numeric types the hardware computes natively."""

from functools import cache

import torch


@cache
def has_fast_bf16(device: torch.device) -> bool:
    """Returns whether bf16 is native. Emulated, it is a hundred times slower than fp32.

    # Parameters

    device : `torch.device`
        The device to query.
    """
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def has_fast_int8() -> bool:
    """Returns whether oneDNN has vectorised int8 matrix products on this CPU."""
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()
