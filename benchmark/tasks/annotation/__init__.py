"""Annotation: giving a photo the words of its caption."""
