// The best result that we can get in an hour on two CPU cores. It fixes the work, not the time.
// ModernBERT-large and the prior label the questions, and ModernBERT-base learns from them.
local student = 'answerdotai/ModernBERT-base';

(import 'autoeqa_base.jsonnet') + {
  encoder:: student,
  // Any other encoder is its own teacher.
  local has_larger_teacher = $.encoder == student,

  // Without the line break, ModernBERT spends its first mask on one.
  reader+:: { template: '{passage} Question: {question} Answer:\n{mask}{mask}.' },
  dataset_reader+: { selection: { share: 0.8, pool: 6000 } },
  validation_dataset_reader+: {
    skimming: { min_characters: 2000, mass: 0.999, at_least: 4, at_most: 16 },
  },
  hold_out+: { at_most: 40 },
  data_loader+: { batch_size: 10, gpu_batch_size: null, long_reading: 128 },
  validation_data_loader+: { batch_size: 6 },  // decoding a larger one sets the peak memory

  pseudo_labeling+: {
    teacher+: {
      encoder: if has_larger_teacher then 'answerdotai/ModernBERT-large',
      skimming: { mass: 0.99, at_least: 1, at_most: 2 },
      cloze: { anywhere: 0.45, at_end: 0.2, merge_variants: true },
      mixture: { prior: 0.5, encoder: 1, length: 0 },
      hierarchical: false,
    },
    keep_fraction: 0.6,
    min_label_count: if has_larger_teacher then 300 else 0,
  },

  model+: {
    scorer+: { hierarchical: false },
    cloze+: { merge_variants: true },
    decoder_share: 0.1,
    prior_terms+: { teacher+: { sharpness: 2 } },
  },
  trainer+: { grad_norm: 1, optimizer+: { lr: 5e-5 } },
}
