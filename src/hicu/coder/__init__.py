"""What users load: a fitted model, the decision of its answers, and its folder."""
