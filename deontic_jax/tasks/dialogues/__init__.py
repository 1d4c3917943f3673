"""What any task that tags dialogue turns needs: splits, windows and scores."""
