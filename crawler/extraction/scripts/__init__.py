"""What a page keeps in JSON-LD, and in the data that its scripts draw it from."""
