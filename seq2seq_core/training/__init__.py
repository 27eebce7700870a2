"""Training: a recipe says what to train, `run.train` does it, and `step` holds the mathematics."""
