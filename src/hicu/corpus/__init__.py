"""Documents, the files that hold them, and their splits."""
