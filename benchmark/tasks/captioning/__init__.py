"""Captioning: writing the caption of a photo, from the photo alone or with its article."""
