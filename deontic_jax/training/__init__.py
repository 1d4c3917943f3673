"""The one training loop. It knows a task only by its protocol."""
