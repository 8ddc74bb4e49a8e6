"""Polite, guarded downloads: what every request passes through."""
