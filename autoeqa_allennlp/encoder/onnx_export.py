"""Exports a start/end model of transformers to ONNX, in 8-bit integers and standard operators.

An encoder's activations have outliers, which one scale for a whole sequence cannot resolve. Those
of the residual stream lie in fixed channels, and are moved into the weights (SmoothQuant; Xiao et
al., 2023). Those inside a feed-forward block lie in single tokens, so there each token is scaled.
"""

import copy
import logging
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from autoeqa_allennlp.encoder.quantization import WEIGHT_LIMIT, compute_row_scales
from autoeqa_allennlp.errors import AutoEQAError

CALIBRATION_PAIR = (
    "When was the lighthouse finished?",
    "The lighthouse was finished in 1871, after six years of work. Its lamp, which Ada Marsh"
    " designed, burned whale oil.",
)
"""Any text reveals the channels that have outliers."""
_OPSET_VERSION = 23
_EMBEDDING_LIMIT = 127
_MIN_CHANNEL_MAGNITUDE = 1e-3


class _QuantizedLinear(nn.Module):
    """Emits the operators that ONNX Runtime fuses into one. It cannot be run in torch."""

    def __init__(self, linear: nn.Linear, channel_magnitudes: Tensor) -> None:
        super().__init__()
        weight, self.bias = linear.weight.detach(), linear.bias
        self._scales_tokens = linear.in_features > linear.out_features
        if not self._scales_tokens:
            ratios = weight.abs().amax(dim=0).clamp(min=_MIN_CHANNEL_MAGNITUDE) / channel_magnitudes
            self.channel_factors = nn.Buffer(ratios.sqrt())
            weight = weight / self.channel_factors
        scales = compute_row_scales(weight, WEIGHT_LIMIT)
        self.integers = nn.Buffer((weight / scales).round().char().T.contiguous())
        self.scales = nn.Buffer(scales.flatten())

    def forward(self, values: Tensor) -> Tensor:
        if self._scales_tokens:
            # The scales are positive even if the activation function's output is not.
            token_scales = values.amax(dim=-1, keepdim=True).clamp(min=1)
            output = self._multiply(values * token_scales.reciprocal()) * token_scales
        else:
            output = self._multiply(values * self.channel_factors)
        return output if self.bias is None else output + self.bias

    def _multiply(self, values: Tensor) -> Tensor:
        integers, scale, zero_point = torch.onnx.ops.symbolic_multi_out(
            "DynamicQuantizeLinear",
            [values],
            dtypes=[torch.uint8, torch.float32, torch.uint8],
            shapes=[values.shape, [], []],
        )
        sums = torch.onnx.ops.symbolic(
            "MatMulInteger",
            [integers, self.integers, zero_point],
            dtype=torch.int32,
            shape=[*values.shape[:-1], len(self.scales)],
        )
        return sums.float() * (scale * self.scales)


class _QuantizedEmbedding(nn.Module):
    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        self.scales = nn.Buffer(compute_row_scales(embedding.weight.detach(), _EMBEDDING_LIMIT))
        self.integers = nn.Buffer((embedding.weight.detach() / self.scales).round().char())

    def forward(self, token_ids: Tensor) -> Tensor:
        look_up = nn.functional.embedding
        return look_up(token_ids, self.integers).float() * look_up(token_ids, self.scales)


def export_onnx(model: Any, inputs: dict[str, Tensor], path: Path) -> None:
    """Writes `model` to `path`, with the outputs `start_logits` and `end_logits`.

    # Parameters

    model : `PreTrainedModel`
        It is not modified.
    inputs : `dict[str, Tensor]`
        Its keyword arguments for a batch of at least two copies of `CALIBRATION_PAIR`.
    path : `Path`
        The `.onnx` file.
    """
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass

    model = copy.deepcopy(model).cpu().eval()
    axes = {0: torch.export.Dim("batch"), 1: torch.export.Dim.DYNAMIC}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            _quantize_model(model, inputs)
            program = torch.export.export(
                model, (), inputs, dynamic_shapes=dict.fromkeys(inputs, axes)
            )
            converted = torch.onnx.export(
                program,
                output_names=["start_logits", "end_logits"],
                opset_version=_OPSET_VERSION,
                optimize=False,  # it takes longer than the rest, and ONNX Runtime repeats it
                verbose=False,
            )
    except Exception as error:  # tracing runs the architecture's own code
        raise AutoEQAError(
            f"The architecture {model.config.model_type} cannot be exported to ONNX"
            f" ({type(error).__name__})."
        ) from error
    assert converted is not None
    ClearMetadataAndDocStringPass()(converted.model)  # the metadata has this machine's paths
    converted.save(path, external_data=False)


def _quantize_model(model: Any, inputs: dict[str, Tensor]) -> None:
    magnitudes: dict[nn.Module, Tensor] = {}

    def record_magnitudes(linear: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        rows = arguments[0].flatten(0, -2)
        magnitudes[linear] = rows.abs().amax(dim=0).clamp(min=_MIN_CHANNEL_MAGNITUDE)

    modules = dict(model.base_model.named_modules())
    for module in modules.values():
        if type(module) is nn.Linear:
            module.register_forward_pre_hook(record_magnitudes)
    model(**inputs)
    for name, module in modules.items():
        if module in magnitudes:
            model.base_model.set_submodule(name, _QuantizedLinear(module, magnitudes[module]))
        elif module is model.get_input_embeddings() and type(module) is nn.Embedding:
            model.base_model.set_submodule(name, _QuantizedEmbedding(module))
