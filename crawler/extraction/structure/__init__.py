"""The parts of a page: its article, and what each element is for."""
