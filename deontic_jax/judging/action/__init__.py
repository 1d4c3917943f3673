"""Moral action classification: its sets and scores, and a classifier that reads the pair whole."""
