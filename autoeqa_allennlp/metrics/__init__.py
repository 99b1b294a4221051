"""Metrics that count each question once, in one process or in many."""
