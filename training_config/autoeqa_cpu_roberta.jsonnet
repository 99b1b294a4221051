// A CPU config on roberta-base. It trains and answers faster than autoeqa_cpu, and is less accurate.
(import 'autoeqa_base.jsonnet') + {
  encoder:: 'FacebookAI/roberta-base',
  dataset_reader+: { selection+: { pool: 8000 } },
  data_loader+: { batch_size: 10, gpu_batch_size: null, long_reading: 160 },
  validation_data_loader+: { batch_size: 16 },
  model+: { decoder_share: 0.25 },
  hold_out+: { at_most: 100 },
}
