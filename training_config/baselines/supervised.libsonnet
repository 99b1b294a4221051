// What the supervised baselines share: they train on true answers, and keep the best F1.
(import '../common.libsonnet') + {
  reader+:: { overlap_filter: 'none', prior: { type: 'uniform' } },
  dataset_reader+: { supervision: { marked_only: true, at_most: null } },
  validation_dataset_reader+: { supervision: { marked_only: true } },
  trainer+: { validation_metric: '+f1' },
}
