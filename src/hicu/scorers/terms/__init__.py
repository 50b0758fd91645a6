"""Find the terms of a code system in text."""
