"""Writing a norm from its judgment and behavior: the data, the task, and the trained model."""
