"""Loads a masked language model of transformers, and rejects unsupported architectures."""

from typing import Any, NamedTuple

import torch
from transformers import AutoConfig, AutoModelForMaskedLM
from transformers.initialization import no_init_weights
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from autoeqa_allennlp.common.pretrained import load_pretrained
from autoeqa_allennlp.encoder.attention import ATTENTION_IMPLEMENTATION
from autoeqa_allennlp.errors import AutoEQAError


class LoadedModel(NamedTuple):
    """A model, and whether its checkpoint lacked the weights of the masked-LM head."""

    model: Any
    has_random_head: bool


def load_config(name: str, layer_count: int | None) -> Any:
    """Returns the config of `name` with its lowest `layer_count` layers, or with all for `None`."""
    config = load_pretrained(AutoConfig, name)
    if layer_count and layer_count < config.num_hidden_layers:
        config.num_hidden_layers = layer_count
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[:layer_count]
    return config


def load_masked_lm(name: str, layer_count: int | None, load_weights: bool) -> LoadedModel:
    """Builds the model in fp32, with packed attention.

    # Parameters

    name : `str`
        A name on the model hub, or a directory.
    layer_count : `int | None`
        How many of the lowest layers to keep. `None` keeps all.
    load_weights : `bool`
        If false, the weights stay uninitialised, for an archive to supply.
    """
    config = load_config(name, layer_count)
    unsupported = AutoEQAError(
        f"The encoder {name!r} has the unsupported architecture {config.model_type}. Use"
        " ModernBERT, BERT, RoBERTa, XLM-R, DistilBERT or ALBERT."
    )
    if config.model_type not in MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        raise unsupported
    options = {"dtype": torch.float32, "attn_implementation": ATTENTION_IMPLEMENTATION}
    missing_keys: set[str] = set()
    if load_weights:
        model, report = load_pretrained(
            AutoModelForMaskedLM, name, config=config, output_loading_info=True, **options
        )
        missing_keys.update(report["missing_keys"])
    else:
        with no_init_weights():
            model = AutoModelForMaskedLM.from_config(config, **options)
        model.tie_weights()
    is_modern_bert = config.model_type == "modernbert"
    if not (
        model._supports_attention_backend and (is_modern_bert or _has_additive_embeddings(model))
    ):
        raise unsupported
    return LoadedModel(model, any(not k.startswith(model.base_model_prefix) for k in missing_keys))


def _has_additive_embeddings(model: Any) -> bool:
    """Whether position and segment vectors are added directly to the word vectors."""
    positions = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    word_size = model.get_input_embeddings().embedding_dim
    return getattr(positions, "embedding_dim", None) == word_size and not getattr(
        model.config, "trigram_input", False
    )
