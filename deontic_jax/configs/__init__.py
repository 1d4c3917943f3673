"""One default config for each task, with the limits of its keys."""
