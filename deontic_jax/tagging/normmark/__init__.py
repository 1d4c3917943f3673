"""NormMark as a task of the training loop."""
