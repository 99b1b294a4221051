// Supervised: the neural start/end reader, allennlp-models' transformer_qa.
(import 'supervised.libsonnet') + {
  encoder:: 'google-bert/bert-base-cased',
  model: { type: 'autoeqa_transformer_qa', encoder: { name: $.encoder } },
  data_loader+: { batch_size: 16, long_reading: 200 },
  trainer+: { num_epochs: 2 },
}
