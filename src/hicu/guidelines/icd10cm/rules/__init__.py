"""The rules. Each is a function that changes a `Coding`, and `guidelines.py` gives their order."""
