// Uses labels. Continues `initial_model` on `train_data_path`, such as the report's review.csv:
// the rows with an answer are labels, and the model labels the other rows itself.
local common = import 'common.libsonnet';

{
  type: 'autoeqa_finetune',
  initial_model: null,  // an archive, a run directory or hf:NAME
  train_data_path: null,
  dataset_reader: { encoding: 'utf-8-sig', columns: {} },
  model: {},  // that of `initial_model`
  fine_tuning: { min_repeats: 2, max_repeats: 6, target_count: 200, pool: 500, keep_fraction: 0.6 },

  data_loader: { type: 'autoeqa', batch_size: 6, long_reading: 300, shuffle: true },
  validation_data_loader: common.validation_data_loader,
  evaluation: common.evaluation,
  include_in_archive: common.include_in_archive,
  trainer: common.trainer {
    num_epochs: 1,
    grad_norm: 1,
    optimizer+: { lr: 2e-5 },
    validation_metric: '-loss',
    callbacks: [{ type: 'autoeqa_progress' }],
  },
}
