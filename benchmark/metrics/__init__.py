"""Scores and labels in, figures out. Nothing here knows a release or a model.

A new metric is one entry in `aggregates.py`, which gives it an interval and a place in every result. If it
needs a value for each word or photo that is not yet counted, `annotation.py` counts it.
"""
