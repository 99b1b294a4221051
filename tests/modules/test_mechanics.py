"""The network against plain, slow statements of the method's formulas."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.data.data_loaders.data_collator import allennlp_collate
from allennlp.models import Model
from hypothesis import given
from hypothesis import strategies as st
from more_itertools import triplewise
from support import PASSAGE, QUESTION, TINY_BERT
from torch.testing import assert_close
from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer

from autoeqa_allennlp.candidates.generator import CandidateGenerator
from autoeqa_allennlp.data.reader import AutoEQAReader, Dataset
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.modules.cloze import PROBABILITY_FLOOR
from autoeqa_allennlp.modules.context_window import compute_context_ranges
from autoeqa_allennlp.modules.generation import (
    MAX_GENERATED_TOKENS,
    block_repeated_trigrams,
    generate_questions,
)
from autoeqa_allennlp.modules.mixture import Mixture
from autoeqa_allennlp.modules.prior_terms import KLDivergence, TargetCrossEntropy
from autoeqa_allennlp.modules.sampler import GumbelSoftmax, ReweightedWakeSleep, encode_one_hot
from autoeqa_allennlp.modules.schedule import QuestionCountSchedule, Schedule
from autoeqa_allennlp.modules.scorer import BilinearScorer
from autoeqa_allennlp.modules.soft_segments import compute_soft_segments

PROMPT = "{passage} Question: {question} Answer: {mask}{mask}."
EXAMPLES = [
    Example(QUESTION, PASSAGE),
    Example("Who sold it?", "Ivo sold it."),
    Example("What do the bees in the old orchard drink?", f"Bees drink cold water. {PASSAGE}"),
]


def build_model(encoder=TINY_BERT, **changes):
    config = {
        "type": "autoeqa",
        "encoder": {"name": encoder, "dropout": 0, "bf16": False},
        "scorer": {},
        "decoder": {"copy_attention": {}},
        **changes,
    }
    torch.manual_seed(0)
    model = Model.from_params(Params(config), vocab=Vocabulary.empty())
    for parameter in [*model.scorer.parameters(), *model.decoder.parameters()]:
        torch.nn.init.normal_(parameter, std=0.3)
    return model


def collate_examples(examples, compute_loss=True, **options):
    dataset = Dataset(examples, compute_loss=compute_loss)
    return allennlp_collate(AutoEQAReader(TINY_BERT, **options).build_instances(dataset))


def compute_log_q(model, batch):
    return model.combine_scores(*model.score_candidates(batch), batch)


def load_reference_model(encoder=TINY_BERT):
    return AutoModelForMaskedLM.from_pretrained(encoder, attn_implementation="eager").eval()


def mark_first_phrase(batch):
    choice = torch.zeros_like(batch.candidates.log_prior)
    choice[:, 0] = 1
    return compute_soft_segments(choice, batch.candidates.spans, batch.decoder)


def compute_decoder_states(model, inputs, segments):
    embedded = model.bert.embed_tokens(inputs.token_ids, segments)
    return model.bert.decode(embedded, inputs.lengths, inputs.prefix_lengths)[0]


def decode_with_reference(inputs, segments):
    """Stock BERT with token types and a mask that is generated out cell by cell."""
    (length,), (prefix,) = inputs.lengths, inputs.prefix_lengths
    hidden = [[j >= prefix and j > i for j in range(length)] for i in range(length)]
    return load_reference_model()(
        input_ids=inputs.token_ids[None],
        token_type_ids=segments[None].long(),
        attention_mask=torch.tensor(hidden)[None, None] * -1e9,
        output_attentions=True,
        output_hidden_states=True,
    )


@pytest.fixture(scope="module")
def model():
    return build_model()


@pytest.fixture(scope="module")
def batch():
    return collate_examples(EXAMPLES)["batch"]


@pytest.fixture(scope="module")
def single():
    return collate_examples(EXAMPLES[:1])["batch"]


@pytest.mark.parametrize("endpoints", [False, True])
def test_q_sums_to_one(batch, endpoints):
    q = compute_log_q(build_model(scorer={"endpoints": endpoints}), batch).exp()
    assert_close(q.sum(dim=1), torch.ones(3))
    assert not q[~batch.candidates.mask].any()


def test_q_is_the_sentence_softmax_times_the_phrase_softmax(model, single):
    inputs, candidates = single.encoder, single.candidates
    states = load_reference_model().bert(
        inputs.token_ids[None], token_type_ids=inputs.segments[None].long()
    )[0][0]
    question, passage = (
        states[inputs.question_indices[0]].mean(dim=0),
        states[inputs.passage_indices[0]],
    )

    def score_spans(spans):
        means = torch.stack([passage[start:end].mean(dim=0) for start, end in spans])
        return means @ model.scorer.weight[0] @ question / len(question) ** 0.5

    expected = []
    for sentence, q_sentence in enumerate(score_spans(candidates.sentence_spans[0]).softmax(dim=0)):
        own = candidates.spans[0][candidates.sentence_indices[0] == sentence]
        expected += q_sentence * score_spans(own).softmax(dim=0)
    assert_close(compute_log_q(model, single)[0].exp(), torch.stack(expected))


def test_an_untrained_scorer_favours_phrases_like_the_question_only_with_similarity(model, single):
    inputs, candidates = single.encoder, single.candidates
    first, end = candidates.spans[0, 0]
    states = torch.zeros(len(inputs.token_ids), model.bert.hidden_size)
    states[torch.cat([inputs.question_indices[0], inputs.passage_indices[0, first:end]])] = 1

    def compute_first_probability(**options):
        return BilinearScorer(model.bert.hidden_size, **options)(states, inputs, candidates)[
            0, 0
        ].exp()

    sentence = candidates.sentence_indices[0]
    chance = 1 / len(sentence.unique()) / (sentence == sentence[0]).sum()
    assert_close(compute_first_probability(), chance)
    assert compute_first_probability(similarity=10) > 4 * chance


@pytest.mark.parametrize("max_length", [384, 70])
def test_cloze_scores_equal_their_formula_in_each_tokens_own_window(max_length):
    model = build_model(cloze={"anywhere": 0.4, "at_end": 0.2})
    long = Example(QUESTION, f"{PASSAGE} Bees drink cold water. {PASSAGE}")
    batch = collate_examples([long], False, template=PROMPT, max_length=max_length)["batch"]
    inputs, (phrases,) = batch.encoder, batch.candidates.spans
    assert (len(inputs.lengths) > 1) == (max_length == 70)
    mask = AutoTokenizer.from_pretrained(TINY_BERT).mask_token_id
    fits = torch.cat(
        [
            load_reference_model()(ids[None]).logits[0, ids == mask].softmax(dim=-1)[:, ids]
            for ids in inputs.token_ids.split(inputs.lengths)
        ],
        dim=1,
    )[:, inputs.passage_indices[0]]
    expected = [
        0.4 * (fits[:, start:end].sum(dim=1) + PROBABILITY_FLOOR).log().mean()
        + 0.2 * (fits[-1, end - 1] + PROBABILITY_FLOOR).log()
        for start, end in phrases
    ]
    states = model.bert.encode(
        model.bert.embed_tokens(inputs.token_ids, inputs.segments), inputs.lengths
    )
    assert_close(
        model.cloze(model.bert, states, inputs, phrases[None], None, None)[0], torch.stack(expected)
    )
    assert_close(compute_log_q(model, batch).exp().sum(), torch.tensor(1.0))


def test_the_template_is_filled_as_the_tokenizer_would_split_it():
    inputs = collate_examples(EXAMPLES[:1], template=PROMPT)["batch"].encoder
    generated = f"{PASSAGE} Question: {QUESTION} Answer: [MASK][MASK]."
    assert (
        inputs.token_ids.tolist()
        == AutoTokenizer.from_pretrained(TINY_BERT)(generated)["input_ids"]
    )


def test_a_tokens_segment_is_the_probability_of_the_phrases_that_contain_it(batch):
    spans, inputs = batch.candidates.spans, batch.decoder
    weights = torch.rand(spans.shape[:2]) * batch.candidates.mask
    expected = []
    for row, (length, prefix) in enumerate(zip(inputs.lengths, inputs.prefix_lengths, strict=True)):
        expected.append((torch.arange(length) >= prefix).float())
        for weight, (start, end) in zip(weights[row], spans[row], strict=True):
            expected[-1][1 + start : 1 + end] += weight
    assert_close(compute_soft_segments(weights, spans, inputs), torch.cat(expected))


def test_wake_sleep_trains_q_towards_the_decoders_posterior():
    log_q = torch.tensor([[0.5, 0.3, 0.2, 0]]).log().clamp(min=-1e4).requires_grad_()
    mask, sampler = log_q > -1e3, ReweightedWakeSleep(sample_count=4)
    samples = sampler(log_q, progress=0)
    assert torch.equal(samples.sum(dim=0), torch.ones(1, 4))
    log_p = torch.tensor([0.01, 0.03, 0.06, 0.9]).log().requires_grad_()
    sampler.compute_loss(log_q, mask, samples, samples @ log_p).backward()
    posterior = torch.tensor([0.1, 0.3, 0.6, 0])
    assert_close(log_p.grad, -posterior)
    assert_close(log_q.grad[0], log_q[0].exp().detach() - posterior)


def test_several_samples_are_decoded_as_each_is_alone(model, batch):
    samples = encode_one_hot(torch.tensor([[0, 0, 2], [3, 1, 1]]), batch.candidates.mask.size(1))
    expected = [model.decode_samples(sample[None], batch).log_probabilities for sample in samples]
    assert_close(model.decode_samples(samples, batch).log_probabilities, torch.cat(expected))


def test_a_sentence_is_decoded_as_if_it_were_the_whole_passage():
    model, sentence = build_model(decoder_context=100), PASSAGE[38:74]
    outputs = []
    for text in PASSAGE, sentence:
        inputs = collate_examples([Example(QUESTION, text), EXAMPLES[1]])
        phrases, batch = inputs["metadata"][0].candidates.passage.phrases, inputs["batch"]
        index = [text[i:j] for i, j in phrases[batch.candidate_indices[0]]].index("1871")
        samples = encode_one_hot(torch.tensor([[index, 0]] * 2), batch.candidates.mask.size(1))
        outputs.append(model.decode_samples(samples, batch).log_probabilities)
    assert_close(*outputs)


@given(st.integers(0, 30))
def test_a_context_has_its_phrase_and_stays_in_the_sentence(size):
    candidates = collate_examples(EXAMPLES[:1])["batch"].candidates
    indices = torch.arange(candidates.mask.size(1))[:, None]
    start, end = compute_context_ranges(candidates, indices, size)[:, 0].T
    phrase_start, phrase_end = candidates.spans[0].T
    first, last = candidates.sentence_spans[0, candidates.sentence_indices[0]].T
    assert ((first <= start) & (start <= phrase_start) & (phrase_end <= end) & (end <= last)).all()
    assert torch.equal(end - start, (phrase_end - phrase_start + size).minimum(last - first))


def test_gumbel_samples_follow_q():
    torch.manual_seed(0)
    q = torch.tensor([0.6, 0.3, 0.1])
    samples = GumbelSoftmax(Schedule(5, 0.01))(q.log().expand(5000, 3), progress=1)[0]
    assert_close(samples.mean(dim=0), q, atol=0.02, rtol=0)


def test_hard_soft_segments_equal_reference_bert_with_token_types(model, single):
    segments = mark_first_phrase(single)
    assert segments.unique().tolist() == [0, 1]
    log_p = model.bert.predict_tokens(compute_decoder_states(model, single.decoder, segments))
    assert_close(
        log_p, decode_with_reference(single.decoder, segments).logits[0].log_softmax(dim=-1)
    )


def test_no_question_token_changes_an_earlier_position_or_the_passage(model, single):
    inputs, segments = single.decoder, mark_first_phrase(single)
    before = compute_decoder_states(model, inputs, segments)
    for position in inputs.step_indices[0].tolist():
        ids = inputs.token_ids.clone()
        ids[position] += 1
        after = compute_decoder_states(model, inputs._replace(token_ids=ids), segments)
        assert torch.equal(after[:position], before[:position])
        assert not torch.equal(after[position], before[position])


def test_the_copy_mixture_equals_its_formula(model, single):
    inputs, segments, copy = single.decoder, mark_first_phrase(single), model.decoder.copy_attention
    output = decode_with_reference(inputs, segments)
    attention, passage = torch.cat(output.attentions, dim=1)[0], inputs.passage_indices[0]
    expected = []
    for step, target in zip(inputs.step_indices[0], inputs.target_ids[0], strict=True):
        state = output.hidden_states[-1][0, step]
        rows = attention[:, step, passage]
        mixed = copy.mixer(state).softmax(dim=0) @ (rows / rows.sum(dim=1, keepdim=True))
        copied = torch.zeros(output.logits.size(-1)).index_add(0, inputs.token_ids[passage], mixed)
        gate = copy.gate(state).sigmoid()
        expected.append(((1 - gate) * output.logits[0, step].softmax(0) + gate * copied)[target])
    assert_close(
        model.decoder(model.bert, inputs, segments).log_probabilities[0],
        torch.stack(expected).log(),
    )


@pytest.mark.parametrize("copy_attention", [{}, None])
def test_beam_search_scores_its_questions_as_training_does(copy_attention):
    model = build_model(decoder={"copy_attention": copy_attention}).eval()
    reader = AutoEQAReader(TINY_BERT)
    collator, instances = reader.collator, reader.build_instances(Dataset(EXAMPLES))
    features = [instance["batch"].build_features() for instance in instances]
    batch = collator.collate_features(features, compute_loss=True)
    results = generate_questions(
        model.bert, model.decoder, collator.template, batch.decoder, mark_first_phrase(batch), 3
    )
    for item, beams in zip(features, results, strict=True):
        assert len({tuple(beam.token_ids) for beam in beams}) == 3
        for token_ids, score in beams:
            alone = collator.collate_features(
                [replace(item, question_ids=np.array(token_ids))], True
            )
            log_p, _ = model.decoder(model.bert, alone.decoder, mark_first_phrase(alone))
            assert log_p[0, :MAX_GENERATED_TOKENS].sum().item() == pytest.approx(score, abs=1e-3)


@pytest.mark.parametrize("length", range(1, 12))
def test_only_a_token_that_would_repeat_a_trigram_is_blocked(length):
    generated = torch.randint(3, (50, length), generator=torch.Generator().manual_seed(length))
    blocked = block_repeated_trigrams(torch.zeros(50, 3), generated) < 0
    for ids, row in zip(generated.tolist(), blocked.tolist(), strict=True):
        assert row == [(*ids[-2:], token) in set(triplewise(ids)) for token in range(3)]


def test_the_copy_mixture_sums_to_one_under_dropout():
    model = build_model()
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.3
    model.train()
    batch = collate_examples(EXAMPLES[1:2])["batch"]
    total = 0
    for token in range(model.bert.model.config.vocab_size):
        torch.manual_seed(0)
        inputs = batch.decoder._replace(target_ids=torch.full_like(batch.decoder.target_ids, token))
        with torch.no_grad():
            total += model.decoder(
                model.bert, inputs, mark_first_phrase(batch)
            ).log_probabilities.exp()
    assert_close(total, torch.ones_like(total))


@pytest.mark.parametrize("sampler", ["gumbel_softmax", "wake_sleep"])
def test_the_decoders_loss_alone_reaches_w_and_the_sentence_scores(sampler):
    model = build_model(scorer={"endpoints": True}, sampler=sampler).train()
    model(**collate_examples(EXAMPLES))["loss"].backward()
    mean, first, last, sentence = model.scorer.weight.grad.abs().sum(dim=(1, 2))
    assert min(mean, first, last, sentence) > 1e-6


@pytest.mark.parametrize("training", [False, True])
def test_padding_changes_nothing(batch, training):
    model = build_model(mark_keywords=True).train(training)

    def compute_outputs(inputs):
        log_p, _ = model.decoder(model.bert, inputs.decoder, mark_first_phrase(inputs))
        return compute_log_q(model, inputs), log_p

    together = compute_outputs(batch)
    for row, example in enumerate(EXAMPLES):
        alone = compute_outputs(collate_examples([example])["batch"])
        for padded, unpadded in zip(together, alone, strict=True):
            assert_close(padded[row, : unpadded.size(1)], unpadded[0])


def test_the_prior_terms_equal_their_formulas(model, batch):
    log_q, candidates = compute_log_q(model, batch), batch.candidates
    batch = batch._replace(targets=torch.rand_like(log_q) * candidates.mask)
    divergence = KLDivergence()(log_q, batch)
    cross_entropy = TargetCrossEntropy(sharpness=2)(log_q, batch)
    for row, mask in enumerate(candidates.mask):
        q, prior = log_q[row, mask].exp(), candidates.log_prior[row, mask].softmax(dim=0)
        squares = batch.targets[row, mask] ** 2
        assert_close(divergence[row], (q * (q / prior).log()).sum())
        assert_close(cross_entropy[row], -(squares / squares.sum() * q.log()).sum())


@pytest.mark.parametrize(("progress", "weight"), [(0.2, 0), (0.75, 1), (1, 2)])
def test_the_loss_is_the_weighted_sum_of_its_logged_terms(progress, weight):
    schedule = {"start": 0, "end": 2, "since": 0.5}
    model = build_model(prior_terms={"kl": {"type": "kl", "weight": schedule}}, decoder_weight=0.3)
    model.progress = progress
    loss = model.train()(**collate_examples(EXAMPLES))["loss"].item()
    metrics = model.get_metrics(reset=True)
    assert loss == pytest.approx(weight * metrics["kl_loss"] + 0.3 * metrics["decoder_loss"])


@pytest.mark.parametrize(("question_count", "exponent"), [(0, 1), (50, 0.6), (900, 0.2)])
def test_the_mixture_weights_the_prior_less_as_training_goes_on(question_count, exponent):
    [candidates] = CandidateGenerator()([(QUESTION, PASSAGE)])
    indices, q = np.flatnonzero(candidates.prior)[:5], np.array([0.1, 0.2, 0.3, 0.15, 0.25])
    mixture = Mixture(QuestionCountSchedule(1, 0.2, until_questions=100), 0.5, 0.3)
    lengths = np.array([end - start for start, end in candidates.passage.phrases[indices]])
    weights = candidates.prior[indices] ** exponent * q**0.5 * lengths**0.3
    expected = candidates.prior
    expected[indices] = expected[indices].sum() * weights / weights.sum()
    actual = mixture(candidates, indices, np.log(q), question_count)
    np.testing.assert_allclose(actual, expected, rtol=1e-5)


def test_windows_cover_a_long_passage_once():
    batch = collate_examples([Example(QUESTION, " ".join([PASSAGE] * 9))], False, max_length=90)[
        "batch"
    ]
    whole = collate_examples([Example(QUESTION, " ".join([PASSAGE] * 9))], False, max_length=900)[
        "batch"
    ]
    assert len(batch.encoder.lengths) > 3 and max(batch.encoder.lengths) <= 90
    inputs, reference = batch.encoder, whole.encoder
    assert torch.equal(
        inputs.token_ids[inputs.passage_indices], reference.token_ids[reference.passage_indices]
    )


@pytest.mark.parametrize(
    "kind", ["roberta", "distilbert", "electra", "xlm-roberta", "albert", "modernbert"]
)
def test_other_masked_language_models_match_transformers(kind, tmp_path, single):
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
    config = AutoConfig.for_model(
        kind, vocab_size=len(AutoTokenizer.from_pretrained(TINY_BERT)), **sizes
    )
    if kind == "modernbert":
        config.pad_token_id, config.local_attention = 0, 8
    if "roberta" in kind:
        config.type_vocab_size, config.pad_token_id = 1, 0
    AutoModelForMaskedLM.from_config(config).save_pretrained(tmp_path)
    model, inputs = build_model(str(tmp_path)), single.encoder
    states = model.bert.encode(
        model.bert.embed_tokens(inputs.token_ids, inputs.segments * 0), inputs.lengths
    )
    assert_close(states, load_reference_model(tmp_path).base_model(inputs.token_ids[None])[0][0])
    logits = load_reference_model(tmp_path)(inputs.token_ids[None]).logits[0]
    assert_close(model.bert.predict_tokens(states), logits.log_softmax(dim=-1))

    model.train()(**collate_examples(EXAMPLES))["loss"].backward()
    assert model.scorer.weight.grad.any()
