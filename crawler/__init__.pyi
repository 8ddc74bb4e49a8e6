from .extraction import extract as extract
