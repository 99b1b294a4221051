// No English rules. Set `language`, such as 'de', which chooses the pipeline, the extractors and
// the prompt from `languages`. Training learns which question words ask for which kinds of phrase.
local cloze = { anywhere: 0.15, at_start: 0.2, at_end: 0.1, words_only: true };

(import 'autoeqa_base.jsonnet') + {
  language: null,
  languages: import 'languages.json',
  encoder:: 'FacebookAI/xlm-roberta-base',

  reader+:: {
    extractors: null,
    template: null,
    prior: { type: 'multilingual', weights: import 'multilingual_prior_weights.json' },
  },
  dataset_reader+: { selection: { share: 1, pool: 5000 } },
  validation_dataset_reader+: { skimming: { mass: 0.99, at_least: 2, at_most: 8 } },
  hold_out+: { at_most: 20 },
  data_loader+: { batch_size: 10, long_reading: 160 },
  validation_data_loader+: { batch_size: 16 },

  pseudo_labeling+: {
    teacher+: {
      cloze: cloze,
      mixture: { prior: 0.5, encoder: 1, length: 0.3 },
      hierarchical: false,
    },
    keep_fraction: 0.6,
  },

  model+: {
    scorer+: { hierarchical: false },
    cloze: cloze,
    decoder: null,
    prior_terms+: { teacher+: { sharpness: 2 } },
    mixture: { prior: { start: 0.5, end: 0.25, until_questions: 1500 }, encoder: 0.8, length: 0.3 },
  },
  trainer+: { grad_norm: 1 },
}
