"""What works on any task by its name: configs, training, scoring, export and loading."""
