"""Pairing the images in the markup of a page with their captions and credits."""
