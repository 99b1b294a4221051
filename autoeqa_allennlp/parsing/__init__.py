"""Text normalization, spaCy parses and passage splitting."""
