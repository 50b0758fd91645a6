"""Score a model, or its predictions, against coded text: `hicu evaluate`."""
