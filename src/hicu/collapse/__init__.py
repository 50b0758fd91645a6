"""Adaptive node collapse: find the cut through the label tree that the data can support."""
