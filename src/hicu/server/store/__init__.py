"""The review database: one SQLite file, and a module for each thing that it holds."""
