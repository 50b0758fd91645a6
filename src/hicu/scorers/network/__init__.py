"""The neural scorers. Torch is imported nowhere else."""
