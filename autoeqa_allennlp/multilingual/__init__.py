"""Candidates and a prior that use only what holds across languages."""
