"""The supervised start/end reader of allennlp-models, on our instances and metrics."""

from pathlib import Path
from typing import Any

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch.nn.utils.rnn import pad_sequence

from autoeqa_allennlp.common.archive_assets import ENCODER_DIRECTORY
from autoeqa_allennlp.data.batching import Batch
from autoeqa_allennlp.data.fields import InstanceMetadata
from autoeqa_allennlp.encoder.hardware import has_fast_bf16
from autoeqa_allennlp.models.encoder_model import EncoderModel


@Model.register("autoeqa_transformer_qa")
class SpanReader(EncoderModel):
    """A candidate's score is its first token's start logit plus its last token's end logit.

    # Parameters

    encoder : `dict[str, Any]`
        Its `name` is a name on the model hub, or a directory.
    """

    def __init__(self, vocab: Vocabulary, encoder: dict[str, Any], **kwargs: Any) -> None:
        from allennlp_models.rc.models.transformer_qa import TransformerQA

        super().__init__(vocab, **kwargs)
        # transformers would keep a half-precision checkpoint in half precision.
        self.reader = TransformerQA(vocab, encoder.get("archive_directory") or encoder["name"])
        self.reader.float()
        self._encoder = self.reader._text_field_embedder.token_embedder_tokens.transformer_model

    def forward(self, metadata: list[InstanceMetadata], batch: Batch) -> dict[str, Any]:
        inputs = batch.encoder
        columns = inputs.token_ids.long(), inputs.segments.long(), torch.ones_like(inputs.segments)
        token_ids, segments, mask = (
            pad_sequence(column.split(inputs.lengths), batch_first=True) for column in columns
        )
        tokens = {"token_ids": token_ids, "mask": mask}
        if getattr(self._encoder.config, "type_vocab_size", 0) > 1:
            tokens["type_ids"] = segments
        # Shape: (windows, 2). Inclusive token ranges, as are all the spans below.
        context_span = torch.stack([segments.argmax(dim=1), mask.sum(dim=1) - 2], dim=1)
        starts, ends = batch.candidates.spans.unbind(dim=-1)
        spans = torch.stack([starts, (ends - 1).clamp(min=0)], dim=-1)
        answer_span = None
        if batch.targets is not None:  # each question then has one window
            best = batch.targets.argmax(dim=1)
            answer_span = context_span[:, :1] + spans[torch.arange(len(best)), best]
        use_bf16 = self.training and has_fast_bf16(token_ids.device)
        with torch.autocast(token_ids.device.type, torch.bfloat16, use_bf16):
            # It loops over `context_span`, which on a GPU would synchronise for each element.
            result = self.reader({"tokens": tokens}, context_span.cpu(), answer_span=answer_span)

        output = {} if answer_span is None else {"loss": result["loss"]}
        if self.training:
            return output
        start_logits, end_logits = (
            result[f"span_{name}_logits"][mask][inputs.passage_indices] for name in ("start", "end")
        )
        scores = start_logits.gather(1, spans[..., 0]) + end_logits.gather(1, spans[..., 1])
        return output | self._build_output(metadata, self.mix_with_prior(scores, metadata, batch))

    def save_assets(self, asset_directory: Path) -> None:
        """`TransformerQA` cannot be built from a config alone, so this saves the weights too."""
        super().save_assets(asset_directory)
        self._encoder.save_pretrained(asset_directory / ENCODER_DIRECTORY)
