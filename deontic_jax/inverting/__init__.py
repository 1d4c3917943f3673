"""Inverting norms: `Inverter`, derived sets, audits, and the generator task."""
