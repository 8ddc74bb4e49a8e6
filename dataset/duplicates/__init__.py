"""Finding the resized, cropped, marked, mirrored and padded copies of a photo."""
