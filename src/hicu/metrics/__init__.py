"""Metrics: pure functions of gold codes, answers and scores."""
