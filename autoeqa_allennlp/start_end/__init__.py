"""Readers with a start/end head: stock models of transformers, and those trained from them."""
