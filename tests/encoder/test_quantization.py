import pytest
import torch
from torch import nn

from autoeqa_allennlp.encoder.hardware import has_fast_int8
from autoeqa_allennlp.encoder.quantization import quantize_linear_layers

pytestmark = pytest.mark.skipif(not has_fast_int8(), reason="needs an x86 processor with AVX2")


@pytest.fixture
def layer():
    torch.manual_seed(0)
    layer = nn.Linear(256, 64)
    quantize_linear_layers(layer)
    return layer.eval()


def compute_error(layer, values):
    exact = nn.functional.linear(values, layer.weight, layer.bias)
    with torch.no_grad():
        return ((layer(values) - exact).norm(dim=-1) / exact.norm(dim=-1)).max()


def test_rows_of_any_size_are_rounded_but_close(layer):
    assert (
        0
        < compute_error(layer, torch.randn(5, 256) * torch.tensor([[0, 1e-3, 1, 50, 1e4]]).T)
        < 0.02
    )


@torch.no_grad()
def test_a_row_does_not_depend_on_its_batch(layer):
    values = torch.randn(100, 256) * torch.rand(100, 1) * 100
    assert torch.equal(layer(values)[:3], layer(values[:3]))


def test_training_and_loading_invalidate_the_quantized_weights(layer):
    values = torch.randn(5, 256)
    compute_error(layer, values)
    layer.load_state_dict(nn.Linear(256, 64).state_dict())
    assert compute_error(layer, values) < 0.02
    assert compute_error(layer.train(), values) == 0
    nn.init.normal_(layer.weight)
    assert compute_error(layer.eval(), values) < 0.02
