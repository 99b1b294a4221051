"""The dataset reader and data loader: from examples to batches of tensors."""
