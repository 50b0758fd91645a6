"""Tables, safe writes and checkpoints."""
