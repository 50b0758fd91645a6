"""Find the surface that a corpus supports: `hicu collapse`."""
