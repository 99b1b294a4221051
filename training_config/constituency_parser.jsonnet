// allennlp-models' constituency parser, for the `constituency` extractor. It trains on a treebank:
// see docs/research.md.
{
  size:: 200,
  dataset_reader: {
    type: 'autoeqa_trees',
    max_words: 40,
    token_indexers: { tokens: { type: 'single_id', lowercase_tokens: true } },
  },
  train_data_path: null,
  vocabulary: { min_count: { tokens: 2 } },
  model: {
    type: 'constituency_parser',
    text_field_embedder: { token_embedders: { tokens: { embedding_dim: 100 } } },
    pos_tag_embedding: { embedding_dim: 50, vocab_namespace: 'pos' },
    encoder: { type: 'lstm', input_size: 150, hidden_size: $.size, num_layers: 2, bidirectional: true },
    span_extractor: { type: 'bidirectional_endpoint', input_dim: 2 * $.size },
    feedforward: { input_dim: 2 * $.size, num_layers: 1, hidden_dims: $.size, activations: 'relu' },
    evalb_directory_path: null,
  },
  data_loader: { batch_sampler: { type: 'bucket', batch_size: 32, sorting_keys: ['tokens'] } },
  trainer: {
    num_epochs: 4,
    optimizer: { type: 'adam', lr: 2e-3 },
    grad_norm: 5,
    run_confidence_checks: false,
  },
}
