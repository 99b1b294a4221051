// Supervised: a softmax over features of each phrase, with a learned answer-type detector.
(import 'supervised.libsonnet') + {
  encoder:: null,
  reader+:: { type: 'autoeqa_features' },
  model: { type: 'autoeqa_logistic' },
  data_loader: { batch_size: 32, shuffle: true },
  validation_data_loader: { batch_size: 32 },
  trainer+: { optimizer+: { lr: 0.03 } },
}
