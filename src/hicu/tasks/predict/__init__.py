"""Code a file of notes: `hicu predict`."""
