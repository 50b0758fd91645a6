"""The routes. Each parses a request, calls the model or the store, and shapes the reply."""
