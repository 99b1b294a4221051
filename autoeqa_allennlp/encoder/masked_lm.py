"""The pretrained masked language model that is both the encoder and the decoder."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from allennlp.common import FromParams
from more_itertools import constrained_batches
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AutoTokenizer
from transformers.modeling_outputs import BaseModelOutput

from autoeqa_allennlp.common.pretrained import load_pretrained
from autoeqa_allennlp.encoder.attention import (
    AttentionContext,
    PackedAttention,
    Projections,
    copy_to_device,
)
from autoeqa_allennlp.encoder.hardware import has_fast_bf16, has_fast_int8
from autoeqa_allennlp.encoder.loading import load_masked_lm
from autoeqa_allennlp.encoder.quantization import quantize_linear_layers
from autoeqa_allennlp.errors import AutoEQAError

_ROW_LENGTH_MULTIPLE = 32
"""The packed row is padded to a multiple of this, because oneDNN caches a kernel for each shape."""
_MAX_INFERENCE_TOKENS = {"cpu": 512, "cuda": 65536}
"""Tokens in one forward pass at inference. On a CPU the activations then fit in its cache."""
_ATTENTION_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""Not cuDNN's, which builds a kernel for each new shape, in more time than a step takes."""


class MaskedLanguageModel(nn.Module, FromParams):
    """A masked LM of transformers, run on packed sequences.

    # Parameters

    name : `str`
        A name on the model hub, or a directory.
    layers : `int | None`
        How many of the lowest layers to keep. `None` keeps all.
    dropout : `float | None`
        Replaces every dropout probability. `None` keeps the pretrained ones.
    freeze_word_embeddings : `bool`
        Whether training leaves the word embeddings unchanged.
    bf16 : `bool`
        Whether to use bf16 on a GPU, and for training on a CPU, where it is native.
    int8 : `bool`
        Whether inference on an x86 CPU uses 8-bit integers.
    archive_directory : `str | None`
        Set when an archive is loaded: the directory with the encoder's config. `name` is then
        not accessed, and the weights come from the archive.
    """

    def __init__(
        self,
        name: str,
        layers: int | None = None,
        dropout: float | None = None,
        freeze_word_embeddings: bool = False,
        bf16: bool = True,
        int8: bool = False,
        archive_directory: str | None = None,
    ) -> None:
        super().__init__()
        self.name = name
        self._source = archive_directory or name
        self._bf16 = bf16
        self.model, self._has_random_head = load_masked_lm(
            self._source, layers, load_weights=archive_directory is None
        )
        if int8 and has_fast_int8():
            quantize_linear_layers(self.model.base_model)
        self.model.get_input_embeddings().requires_grad_(not freeze_word_embeddings)
        for module in self.model.modules():
            if isinstance(module, nn.Dropout) and dropout is not None:
                module.p = dropout

        config, embeddings = self.model.config, self.model.base_model.embeddings
        if config.model_type != "modernbert":  # whose unnormalised residual stream needs fp32
            embeddings.register_forward_hook(_cast_to_autocast_dtype)
        self.hidden_size: int = config.hidden_size
        self.layer_count: int = config.num_hidden_layers
        self.head_count: int = config.num_attention_heads
        self.embedding_size: int = self.model.get_input_embeddings().embedding_dim
        self._position_offset: int = getattr(embeddings, "padding_idx", -1) + 1
        self.max_length: int = config.max_position_embeddings - self._position_offset
        # E1 - E0, for models that were pretrained without a second segment embedding.
        self.segment_step = None
        if getattr(config, "type_vocab_size", 0) < 2:
            self.segment_step = nn.Parameter(torch.randn(self.embedding_size) * 0.01)

    def require_pretrained_head(self) -> None:
        """Raises `AutoEQAError` if the checkpoint had no masked-LM head."""
        if self._has_random_head:
            raise AutoEQAError(
                f"The encoder {self.name!r} has no pretrained masked-LM head, which `cloze` and"
                " `decoder` need. Use a masked language model's checkpoint."
            )

    def group_token_variants(self) -> Tensor:
        """Returns, for each token id, the first id that differs from it only in case or spacing."""
        keys = [text.strip().lower() for text in self._decode_vocabulary()]
        first_ids: dict[str, int] = {}
        return torch.tensor([first_ids.setdefault(key, index) for index, key in enumerate(keys)])

    def flag_word_tokens(self) -> Tensor:
        """Returns, for each token id, whether it has a letter or a digit."""
        return torch.tensor([any(map(str.isalnum, text)) for text in self._decode_vocabulary()])

    def save_config(self, directory: Path) -> None:
        """Writes transformers' `config.json` into `directory`."""
        self.model.config.save_pretrained(directory)

    def embed_tokens(self, token_ids: Tensor, segments: Tensor) -> Tensor:
        """Returns word vectors in the segment (1 - t) * E0 + t * E1. Shape: (tokens, size)

        The model itself adds E0, so only t * (E1 - E0) is added here.

        # Parameters

        token_ids : `Tensor`
            Shape: (tokens,)
        segments : `Tensor`
            Each token's t, from 0 to 1. Shape: (tokens,)
        """
        step = self.segment_step
        if step is None:
            vectors = self.model.base_model.embeddings.token_type_embeddings.weight
            step = vectors[1] - vectors[0]
        return self.model.get_input_embeddings()(token_ids) + segments[:, None] * step

    def encode(self, embeddings: Tensor, lengths: Sequence[int]) -> Tensor:
        """Returns the hidden states under bidirectional attention. Shape: (tokens, hidden size)

        # Parameters

        embeddings : `Tensor`
            The concatenated sequences, from `embed_tokens`.
        lengths : `Sequence[int]`
            The token count of each sequence.
        """
        if self.training:
            return self._encode_row(embeddings, lengths)
        limit = _MAX_INFERENCE_TOKENS["cpu" if embeddings.is_cpu else "cuda"]
        groups = list(constrained_batches(lengths, limit, get_len=int, strict=False))
        rows = embeddings.split([sum(group) for group in groups])
        return torch.cat(list(map(self._encode_row, rows, groups, strict=True)))

    def decode(
        self, embeddings: Tensor, lengths: Sequence[int], prefix_lengths: Sequence[int]
    ) -> tuple[Tensor, list[Projections]]:
        """Returns the hidden states under the semi-diagonal mask, and each layer's projections.

        # Parameters

        embeddings, lengths
            As for `encode`.
        prefix_lengths : `Sequence[int]`
            How many tokens of each sequence are bidirectional. The others are causal.
        """
        row, positions, context = self._pack_row(embeddings, lengths, prefix_lengths)
        layers = context.recorded_layers = []
        return self(row, positions, context)[: len(embeddings)], layers

    def forward(self, embeddings: Tensor, positions: Tensor, context: AttentionContext) -> Tensor:
        """Returns the hidden states of a row of tokens. Shape: (tokens, hidden size)

        # Parameters

        embeddings : `Tensor`
            From `embed_tokens`.
        positions : `Tensor`
            Each token's position in its own sequence. Shape: (tokens,)
        context : `AttentionContext`
            Which tokens attend to which.
        """
        with self._get_autocast(embeddings.device), sdpa_kernel(_ATTENTION_BACKENDS):
            output = self.model.base_model(
                inputs_embeds=embeddings[None],
                position_ids=positions[None] + self._position_offset,
                attention_context=context,
            )
        return output.last_hidden_state.squeeze(0).float()

    def predict_tokens(self, hidden_states: Tensor) -> Tensor:
        """Returns the masked-LM head's log-probabilities. Shape: (..., vocabulary)

        # Parameters

        hidden_states : `Tensor`
            Shape: (..., hidden size)
        """
        # Each architecture names its head differently, so run the model without its base model.
        head = copy.copy(self.model)
        head._modules = head._modules | {head.base_model_prefix: _IdentityBaseModel()}
        with self._get_autocast(hidden_states.device):
            logits = head(inputs_embeds=hidden_states).logits
        return logits.log_softmax(dim=-1, dtype=torch.float32)

    def _decode_vocabulary(self) -> list[str]:
        tokenizer = load_pretrained(AutoTokenizer, self._source).backend_tokenizer
        return tokenizer.decode_batch([[i] for i in range(self.model.config.vocab_size)], False)

    def _encode_row(self, embeddings: Tensor, lengths: Sequence[int]) -> Tensor:
        return self(*self._pack_row(embeddings, lengths, None))[: len(embeddings)]

    def _pack_row(
        self, embeddings: Tensor, lengths: Sequence[int], prefix_lengths: Sequence[int] | None
    ) -> tuple[Tensor, Tensor, PackedAttention]:
        device, padding = embeddings.device, -len(embeddings) % _ROW_LENGTH_MULTIPLE
        positions = np.concatenate([*map(np.arange, lengths), np.zeros(padding, int)])
        bucket_by_width = embeddings.is_cpu and not self.training
        context = PackedAttention.from_lengths(
            lengths, prefix_lengths, len(positions), bucket_by_width, device
        )
        row = functional.pad(embeddings, (0, 0, 0, padding))
        return row, copy_to_device(positions, device), context

    def _get_autocast(self, device: torch.device) -> torch.autocast:
        """Inference on a CPU never uses bf16, whose rounding would depend on the batch's shape."""
        is_allowed = self._bf16 and (self.training or device.type != "cpu")
        return torch.autocast(device.type, torch.bfloat16, is_allowed and has_fast_bf16(device))


class _IdentityBaseModel(nn.Module):
    def forward(self, *args: Any, inputs_embeds: Tensor, **kwargs: Any) -> BaseModelOutput:
        return BaseModelOutput(last_hidden_state=inputs_embeds)


def _cast_to_autocast_dtype(module: nn.Module, arguments: Any, vectors: Tensor) -> Tensor:
    """Autocast keeps sums in fp32, so every linear layer would otherwise cast its input again."""
    return vectors.bfloat16() if torch.is_autocast_enabled(vectors.device.type) else vectors
