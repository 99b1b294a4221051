// The recipe of autoeqa_cpu.jsonnet for one GPU: ModernBERT-large is the student too, on four times
// the questions.
(import 'autoeqa_cpu.jsonnet') + {
  encoder:: 'answerdotai/ModernBERT-large',
  dataset_reader+: { selection+: { pool: 25000 }, skimming: { mass: 0.999, at_least: 2, at_most: 4 } },
  hold_out+: { at_most: 300 },
  data_loader+: { gpu_batch_size: 32 },
  validation_data_loader+: { batch_size: 32 },
  pseudo_labeling+: { teacher+: { skimming: $.dataset_reader.skimming } },
  trainer+: { optimizer+: { lr: 2e-5 } },
}
