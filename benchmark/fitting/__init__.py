"""What a model declares, what it is given, and how it is tuned."""
