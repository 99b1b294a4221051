// The full model on the fixture BERT and the sample corpus: seconds, and no download.
(import 'autoeqa_base.jsonnet') + {
  encoder:: 'fixtures/tiny_bert',
  train_data_path: 'fixtures/sample/train.json',
  trainer+: { num_epochs: 2, optimizer+: { lr: 1e-3 } },
}
