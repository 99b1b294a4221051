"""Chooses the device, without importing torch on a machine that has no GPU driver."""

from pathlib import Path

from autoeqa_allennlp.errors import AutoEQAError

_DRIVER_PATHS = "/dev/nvidiactl", "/dev/kfd", "/dev/dxg"
"""Of NVIDIA, AMD and WSL."""


def resolve_cuda_device(cuda_device: int | None) -> int:
    """Returns `cuda_device` if it exists. For `None`, returns the first GPU, or else -1."""
    if cuda_device is None:
        return 0 if _count_gpus() else -1
    if cuda_device >= 0 and cuda_device >= _count_gpus():
        raise AutoEQAError(f"This machine has no GPU {cuda_device}; -1 is the CPU.")
    return cuda_device


def _count_gpus() -> int:
    if not any(Path(path).exists() for path in _DRIVER_PATHS):
        return 0
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0
