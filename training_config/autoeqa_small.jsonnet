// Distils `teacher_model` into a small start/end reader, which answers without spaCy or AllenNLP.
// It learns from the teacher's soft labels, so it is free of labels only if the teacher is.
(import 'common.libsonnet') + {
  teacher_model: null,  // an archive, a run directory or hf:NAME
  encoder:: 'distilbert/distilbert-base-uncased',

  reader:: { type: 'autoeqa_start_end', encoder: $.encoder, max_instances: null },
  dataset_reader+: { unanswerable_fraction: 0.1 },
  hold_out+: { at_most: 100 },
  data_loader+: { batch_size: 12, gpu_batch_size: 32, long_reading: 300 },
  pseudo_labeling: { min_question_count: 20000 },

  model: { type: 'autoeqa_start_end', encoder: { name: $.encoder, layers: 3 } },
  trainer+: { num_epochs: 2, grad_norm: 1, optimizer+: { lr: 1e-4 }, validation_metric: '-loss' },
}
