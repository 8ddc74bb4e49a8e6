"""Which words are fit to be a photo's keywords: what to learn from, and how sure a model may be."""
