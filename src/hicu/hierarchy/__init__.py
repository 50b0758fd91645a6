"""Code systems, the tree over the labels in use, and cuts through it."""
