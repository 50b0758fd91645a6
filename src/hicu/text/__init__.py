"""Words and sentences, with offsets into the raw text."""
