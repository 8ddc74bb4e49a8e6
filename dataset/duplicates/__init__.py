"""Finding the resized, cropped and marked copies of a photo."""
