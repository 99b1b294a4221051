"""Linear layers that run inference in 8-bit integers on a CPU.

Each token is scaled by its own largest value and integer sums are exact, so a token's output does
not depend on the rest of the batch.
"""

from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

_INPUT_LIMIT = 127
_INPUT_ZERO_POINT = 128
WEIGHT_LIMIT = 63
"""With one more bit, sums would overflow on processors that have no VNNI instructions."""
_MIN_MAGNITUDE = 1e-12


class _QuantizedWeights(NamedTuple):
    packed: Tensor
    scales: Tensor
    zero_points: Tensor


class Int8Linear(nn.Linear):
    """Keeps its fp32 weights, which serve for training, for saving and on a GPU."""

    _quantized: _QuantizedWeights | None = None

    def forward(self, values: Tensor) -> Tensor:
        if self.training or torch.is_grad_enabled() or not values.is_cpu:
            return super().forward(values)
        if self._quantized is None:
            self._quantized = _quantize_weights(self.weight)
        scales = compute_row_scales(values, _INPUT_LIMIT)
        offset = values.new_full((self.in_features,), _INPUT_ZERO_POINT + 0.5)  # casts truncate
        # Two casts are vectorised, and the direct one is not.
        integers = torch.addcmul(offset, values, scales.reciprocal()).short().byte()
        sums = torch.ops.onednn.qlinear_pointwise(
            integers,
            1.0,
            _INPUT_ZERO_POINT,
            *self._quantized,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        if self.bias is None:
            return sums.mul_(scales)
        return torch.addcmul(self.bias, sums, scales, out=sums)

    def train(self, mode: bool = True) -> Self:
        if mode:
            self._quantized = None
        return super().train(mode)

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self._quantized = None
        super()._load_from_state_dict(*args, **kwargs)


def quantize_linear_layers(model: nn.Module) -> None:
    """Converts the linear layers of `model` to `Int8Linear` in place, with the same parameters."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = Int8Linear


def _quantize_weights(weight: Tensor) -> _QuantizedWeights:
    scales = compute_row_scales(weight, WEIGHT_LIMIT)
    packed = torch.ops.onednn.qlinear_prepack((weight / scales).round_().to(torch.int8), None)
    return _QuantizedWeights(packed, scales.flatten(), torch.zeros(len(weight), dtype=torch.long))


def compute_row_scales(rows: Tensor, limit: int) -> Tensor:
    """Returns, for each of `rows`, its largest magnitude divided by `limit`."""
    largest = torch.maximum(rows.amax(dim=-1, keepdim=True), -rows.amin(dim=-1, keepdim=True))
    return largest.clamp_(min=_MIN_MAGNITUDE).div_(limit)
