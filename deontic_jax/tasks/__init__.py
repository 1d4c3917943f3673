"""Models with their losses, predictions, metrics and default configs."""
