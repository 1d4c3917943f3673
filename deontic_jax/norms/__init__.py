"""Deontic operators and the grammar of norms. Plain Python, no JAX."""
