"""Putting a model to work: saving it, tagging photos, and searching them by words."""
