"""Code the matcher's words as a coder does: follow the alphabetic index, then complete in the tabular list."""
