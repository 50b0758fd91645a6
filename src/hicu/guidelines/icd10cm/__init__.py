"""The ICD-10-CM Official Guidelines for Coding and Reporting, cited by section, and the tabular list's notes."""
