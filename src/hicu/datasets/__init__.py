"""Public corpora, from their files as downloaded."""
