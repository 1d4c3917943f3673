"""What every task that tags dialogue turns shares, so that they are compared alike."""
