// The paper's objective alone: whole passages, every question, a uniform prior, no teacher.
// The estimator and the decoder's context are ours, since the published soft segments have not
// learned in our runs (see docs/results.md). The paper gives no batch size or start for W.
(import 'common.libsonnet') + {
  encoder:: 'google-bert/bert-base-cased',
  // The paper takes constituents from AllenNLP's parser. Name its archive here to do the same;
  // otherwise they are read off spaCy's dependency tree.
  constituency_parser:: null,

  reader+:: {
    extractors: [
      { type: 'entities' },
      if $.constituency_parser == null
      then { type: 'dependency', max_words: 16 }
      else { type: 'constituency', archive: $.constituency_parser, max_words: 16 },
    ],
    overlap_filter: 'any_word',
    prior: { type: 'uniform' },
  },
  model+: {
    sampler: { type: 'wake_sleep', sample_count: 4 },
    decoder_context: { start: 4, end: 24, until: 0.3 },
  },
  // Our scores are divided by sqrt(d), so at this rate W learns about as fast as the paper's.
  trainer+: { optimizer+: { parameter_groups: [[['^scorer', '^decoder'], { lr: 1e-3 }]] } },
}
