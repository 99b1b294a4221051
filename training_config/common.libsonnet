// The parts that all configs share. A config is this object plus its own differences.
//
// Keys with `::` are hidden from AllenNLP. Each is a setting that several keys
// need, so change it in Jsonnet:  (import 'autoeqa_base.jsonnet') + { encoder:: 'my/bert' }
{
  encoder:: error 'name an encoder',
  reader:: {
    type: 'autoeqa',
    encoder: $.encoder,
    extractors: [{ type: 'entities' }, { type: 'dependency', max_words: 16 }, { type: 'indivisible' }],
    overlap_filter: 'contained',
    prior: { type: 'lexical', weights: import 'prior_weights.json' },
    max_length: 384,
    window_overlap: 128,
    max_instances: null,
  },
  diagnostics:: { point_count: 10, validate: false },

  type: 'autoeqa',
  train_data_path: 'https://rajpurkar.github.io/SQuAD-explorer/dataset/train-v1.1.json',
  validation_data_path: null,
  hold_out: { share: 0.05, at_most: 300 },
  pseudo_labeling: null,
  dataset_reader: $.reader,
  // `evaluate` and `predict` use this one, so that they inherit no limit from training.
  validation_dataset_reader: $.reader,
  vocabulary: { type: 'empty' },
  datasets_for_vocab_creation: [],
  include_in_archive: ['autoeqa'],
  evaluation: { batch_serializer: { type: 'autoeqa' } },

  data_loader: { type: 'autoeqa', batch_size: 24, shuffle: true },
  validation_data_loader: { type: 'autoeqa', batch_size: 32 },

  model: {
    type: 'autoeqa',
    encoder: { name: $.encoder, bf16: true },
    scorer: { type: 'bilinear' },
    sampler: { type: 'gumbel_softmax', temperature: { start: 1, end: 0.5 } },
    decoder: { type: 'copy_bert', copy_attention: { type: 'layers_and_heads' } },
  },

  trainer: {
    num_epochs: 3,
    optimizer: { type: 'fused_adamw', lr: 3e-5 },
    learning_rate_scheduler: { type: 'linear_with_warmup_share', warmup_share: 0.1 },
    validation_metric: '-question_nll',
    callbacks: [{ type: 'autoeqa_diagnostics' } + $.diagnostics, { type: 'autoeqa_progress' }],
    checkpointer: { type: 'autoeqa', save_every_num_seconds: 480 },
    run_confidence_checks: false,
    enable_default_callbacks: false,
  },
}
