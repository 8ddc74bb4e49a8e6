"""From a caption as it arrived to clean sentences."""
