"""What the sweeps of one paper share: its models, its settings and its printed figures."""
