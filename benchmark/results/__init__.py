"""Stored results, their statistics, and their ranking."""
