"""The settings of training, and the published presets."""
