"""The loss of `autoeqa_base.jsonnet`, written plainly on stock transformers.

It reads whole passages in padded batches, asks for all attention maps, and projects every position
onto the vocabulary. It is handed its tokens, candidates and targets ready-made.
"""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForMaskedLM

from autoeqa_allennlp.data.input_features import InputFeatures
from autoeqa_allennlp.data.template import FilledTemplate, Template

DECODER_WEIGHT = 0.05
SHARPNESS = 3
ANYWHERE, AT_END, FLOOR = 0.35, 0.15, 1e-6


class PlainAutoEQA(nn.Module):
    def __init__(self, name: str, template: Template) -> None:
        super().__init__()
        no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
        self.lm = AutoModelForMaskedLM.from_pretrained(
            name, attn_implementation="eager", **no_dropout
        )
        self.lm.get_input_embeddings().requires_grad_(False)
        config, self.template = self.lm.config, template
        self.weight = nn.Linear(config.hidden_size, config.hidden_size, bias=False)
        self.mixer = nn.Linear(
            config.hidden_size, config.num_hidden_layers * config.num_attention_heads
        )
        self.gate = nn.Linear(config.hidden_size, 1)

    def forward(self, features: list[InputFeatures]) -> Tensor:
        cls, sep, mask = self.template.cls_id, self.template.sep_id, self.template.mask_id
        rows = [self.template.fill_placeholders(f.question_ids, f.passage_ids) for f in features]
        prompts = self._pad_rows([row.token_ids for row in rows])
        encoded = self.lm(prompts, prompts != 0, output_hidden_states=True)

        ids = self._pad_rows([[cls, *f.passage_ids, mask, *f.question_ids, sep] for f in features])
        positions = torch.arange(ids.size(1), device=ids.device)
        prefixes = ids.new_tensor([1 + len(f.passage_ids) for f in features])[:, None]
        loss, segments = 0, (positions >= prefixes).float()
        for row, (item, states, logits) in enumerate(
            zip(features, encoded.hidden_states[-1], encoded.logits, strict=True)
        ):
            log_q, inside = self._compute_log_q(states.float(), logits, rows[row], item)
            teacher = (SHARPNESS * log_q.new_tensor(item.targets).log()).softmax(0)
            loss = loss - teacher @ log_q
            segments[row, 1 : 1 + inside.size(1)] = nn.functional.gumbel_softmax(log_q) @ inside

        attention_mask = (positions < prefixes[..., None]) | (positions <= positions[:, None])
        types = self.lm.base_model.embeddings.token_type_embeddings.weight
        embedded = self.lm.get_input_embeddings()(ids) + segments[..., None] * (types[1] - types[0])
        output = self.lm(
            inputs_embeds=embedded,
            attention_mask=~attention_mask[:, None] * -1e9,
            output_attentions=True,
            output_hidden_states=True,
        )
        attentions = torch.cat(output.attentions, dim=1)
        states = output.hidden_states[-1]
        copies = torch.einsum("bsh,bhsp->bsp", self.mixer(states).softmax(-1), attentions)
        copies = nn.functional.normalize(copies * (positions < prefixes[..., None]), p=1, dim=-1)
        targets = ids.roll(-1, dims=1)
        copied = (copies * (targets[..., None] == ids[:, None])).sum(-1)
        generated = output.logits.float().softmax(-1).gather(-1, targets[..., None]).squeeze(-1)
        log_p = generated.lerp(copied.float(), self.gate(states).sigmoid()[..., 0].float()).log()
        return (
            loss - DECODER_WEIGHT * log_p[(positions >= prefixes) & (targets != 0)].sum()
        ) / len(ids)

    def _compute_log_q(
        self, states: Tensor, logits: Tensor, row: FilledTemplate, item: InputFeatures
    ) -> tuple[Tensor, Tensor]:
        """log q(a), and which tokens each phrase holds."""
        size = len(item.passage_ids)
        question = (states[row.question_indices].mean(0) + states[row.mask_indices].mean(0)) / 2
        tokens = (states[row.passage_indices] @ self.weight(question)).float() / len(
            question
        ) ** 0.5
        positions = torch.arange(size, device=states.device)
        phrases, sentences = (
            ((spans[:, :1] <= positions) & (positions < spans[:, 1:])).float()
            for spans in map(positions.new_tensor, (item.spans, item.sentence_spans))
        )
        sentence_indices = positions.new_tensor(item.sentence_indices)
        scores = (phrases @ tokens).float() / phrases.sum(1)
        totals = scores.masked_fill(
            sentence_indices[:, None] != sentence_indices, -torch.inf
        ).logsumexp(1)
        log_sentence = (sentences @ tokens / sentences.sum(1).clamp(min=1)).float().log_softmax(0)
        probabilities = (
            logits[row.mask_indices].float().softmax(-1)[:, positions.new_tensor(item.passage_ids)]
        )
        cloze = ANYWHERE * ((probabilities @ phrases.T).float() + FLOOR).log().mean(0)
        cloze += (
            AT_END * (probabilities[-1, positions.new_tensor(item.spans[:, 1] - 1)] + FLOOR).log()
        )
        return (log_sentence[sentence_indices] + scores - totals + cloze).log_softmax(0), phrases

    def _pad_rows(self, rows: list[list[int]]) -> Tensor:
        tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
        return pad_sequence(tensors, batch_first=True).to(self.lm.device)
