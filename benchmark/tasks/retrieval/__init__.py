"""Retrieval: a caption finds its photo, and a photo its caption."""
