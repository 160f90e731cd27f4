"""The ready-made models, one a file, and the model derived from its notation."""
