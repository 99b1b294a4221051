// What `make demo` trains: the real model, briefly, on the sample corpus.
(import 'autoeqa_base.jsonnet') + {
  train_data_path: 'fixtures/sample/train.json',
  data_loader+: { batch_size: 8 },
  trainer+: { num_epochs: 2 },
}
