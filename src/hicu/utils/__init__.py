"""Small helpers that know nothing of codes."""
