"""The pretrained masked language model, run on packed sequences."""
