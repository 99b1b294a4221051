"""What `allennlp train` runs: data splits, rounds, checkpoints and callbacks."""
