// The prior alone. It has nothing to learn, so `allennlp train` reads no data and only archives it.
(import '../common.libsonnet') + {
  encoder:: null,
  model: { type: 'autoeqa_prior' },
  data_loader: { batch_size: 256, max_instances_in_memory: 256 },
  validation_data_loader: $.data_loader,
  trainer: { type: 'no_op' },
}
