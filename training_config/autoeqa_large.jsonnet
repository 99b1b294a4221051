// autoeqa_base.jsonnet on the large BERT.
(import 'autoeqa_base.jsonnet') + {
  encoder:: 'google-bert/bert-large-cased',
  data_loader+: { gpu_batch_size: 32 },
  trainer+: { optimizer+: { lr: 2e-5 } },
}
