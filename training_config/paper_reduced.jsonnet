// The paper's objective at a scale that fits two CPU cores: four layers, on each question's best
// two to four sentences. The lexical prior selects those sentences. It is in no loss, but in an
// answer the other sentences keep their prior probability.
(import 'paper_base.jsonnet') + {
  reader+:: {
    extractors: [{ type: 'entities' }, { type: 'noun_phrases' }],
    prior: { type: 'lexical', weights: import 'prior_weights.json' },
    skimming: { mass: 0.995, at_least: 2, at_most: 4 },
  },
  dataset_reader+: { max_instances: 30000 },
  diagnostics+:: { validate: true },
  data_loader+: { batch_size: 16 },
  model+: {
    encoder+: { layers: 4, dropout: 0, freeze_word_embeddings: true },
    decoder_context+: { until: 1 },
  },
  trainer+: {
    num_epochs: 1,
    optimizer+: { lr: 1e-4 },
  },
}
