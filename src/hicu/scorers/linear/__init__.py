"""Linear scorers over TF-IDF features, with sparse weights. They never load torch."""
