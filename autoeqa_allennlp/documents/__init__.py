"""Reads documents into blocks, and groups the blocks into passages."""
