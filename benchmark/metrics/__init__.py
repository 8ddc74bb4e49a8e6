"""Scores and labels in, figures out. Nothing here knows a release or a model.

A new metric is one entry in `aggregates.py`, which gives it an interval and a place in every result. If it
needs a value that is not yet counted, `queries.py` has those of a word's ranking of photos, and
`annotation.py` those of a photo's words.
"""
