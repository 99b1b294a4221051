"""Passage retrievers and the document index."""
