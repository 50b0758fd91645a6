"""Train a model: `hicu train`."""
