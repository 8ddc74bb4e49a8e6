"""Finding the names in a sentence, and telling when two of them are one."""
