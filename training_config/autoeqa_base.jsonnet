// The full model (encoder, decoder, copy attention, prior) with our best settings.
(import 'common.libsonnet') + {
  encoder:: 'google-bert/bert-base-cased',

  reader+:: { template: '{passage} Question: {question} Answer: {mask}{mask}.' },
  dataset_reader+: {
    selection: { share: 0.65, pool: 25000 },
    skimming: { at_least: 2, at_most: 2 },
  },
  validation_dataset_reader+: { skimming: { mass: 0.99, at_least: 1, at_most: 8 } },
  data_loader+: { batch_size: 12, gpu_batch_size: 64, long_reading: 100 },

  pseudo_labeling: {
    teacher: {
      type: 'masked_lm',
      encoder: null,  // the student's own, untrained
      cloze: { anywhere: 0.35, at_end: 0.15 },
      mixture: { prior: 0.6, encoder: 0.6, length: 0.3 },
    },
    keep_fraction: 0.55,
    rounds: 1,
  },

  model+: {
    encoder+: { dropout: 0, freeze_word_embeddings: true, int8: true },
    scorer+: { endpoints: true },
    mark_keywords: true,
    cloze: { anywhere: 0.35, at_end: 0.15 },
    decoder_weight: 0.05,
    prior_terms: { teacher: { type: 'teacher', sharpness: 3 } },
    mixture: { prior: { start: 0.6, end: 0.2, until_questions: 1500 }, encoder: 0.6, length: 0.3 },
  },

  trainer+: {
    // With more, the student memorises the teacher's errors (see docs/method.md).
    num_epochs: 1,
    optimizer+: {
      lr: 4e-5,
      parameter_groups: [[['^scorer', '^decoder', 'keyword_mark', 'segment_step'], { lr: 4e-4 }]],
    },
  },
}
