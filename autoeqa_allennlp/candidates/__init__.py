"""Candidate answer phrases and their prior. No neural network is involved."""
